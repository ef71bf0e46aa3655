package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/ingress/certs"
	"github.com/hookonce/hookonce/internal/routing"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check the configuration and compile its functions",
		Long: "Check the configuration and compile its functions, as serve would.\n" +
			"It opens no store or port and calls nobody, so it is safe beside a running server.\n" +
			"With --stored, or with no file, it also fetches that server's stored routes and compiles them for this configuration.",
		Args: cobra.NoArgs,
	}
	path := configFlag(cmd)
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	stored := cmd.Flags().Bool("stored", false, "check the running server's stored routes too")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		table, warnings, err := checkConfig(*path)
		if err == nil && (*stored || noFile(*path)) {
			table, warnings, err = checkStored(cmd, *path, table, warnings)
		}
		if err != nil {
			return err
		}
		printCheckedRoutes(cmd.OutOrStdout(), table)
		for _, warning := range warnings {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
		}
		if *strict && len(warnings) > 0 {
			return exitWith(exitFailure, nil)
		}
		if noFile(*path) {
			fmt.Fprintln(cmd.OutOrStdout(), "the variables and the stored routes are valid")
			return nil
		}
		fmt.Fprintln(cmd.OutOrStdout(), *path, "is valid")
		return nil
	}
	return cmd
}

func checkConfig(path string) (table *routing.Table, warnings []string, err error) {
	cfg, err := loadOrEnvironment(path, config.Load)
	if err != nil {
		return nil, nil, err
	}
	if table, err = routing.Compile(cfg); err != nil {
		return nil, nil, err
	}
	if cfg = table.Config; cfg.TLS == nil {
		return table, cfg.Warnings, nil
	}
	warning, err := certs.Check(cfg)
	if warning != "" {
		return table, append(cfg.Warnings, warning), err
	}
	return table, cfg.Warnings, err
}

// checkStored adds the server's stored routes to the file's table.
func checkStored(cmd *cobra.Command, path string, file *routing.Table, warnings []string) (*routing.Table, []string, error) {
	_, missing := config.LoadStorage(path)
	var routes []*routing.Route
	err := askServer(cmd, path, missing, func(r *remote) error {
		stored, err := storedRoutes(r)
		for i := 0; i < len(stored) && err == nil; i++ {
			var alone *config.Config
			if alone, err = fetchWithStandIns(r, file.Config, stored[i].Name); err == nil {
				routes, warnings = append(routes, &routing.Route{Route: alone.Routes[0]}), append(warnings, alone.Routes[0].Warnings...)
			}
		}
		return err
	})
	table := file.With(routes, file)
	for _, name := range table.Shadowed {
		warnings = append(warnings, name+": the store has this route too, and the file's would hide it")
	}
	return table, warnings, err
}

func printCheckedRoutes(out io.Writer, table *routing.Table) {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer columns.Flush()
	fmt.Fprintln(columns, "ROUTE\tMODE\tFUNCTIONS\tFORWARD")
	for _, route := range table.Routes {
		var functions, destinations []string
		for _, function := range route.Functions {
			functions = append(functions, function.Name)
		}
		if len(functions) == 0 {
			functions = []string{"none: forwards everything"}
		}
		for _, destination := range route.Destinations {
			shown := table.Mask.Destination(destination)
			if len(route.Destinations) > 1 && destination.Name != shown {
				shown = destination.Name + "=" + shown
			}
			destinations = append(destinations, shown)
		}
		fmt.Fprintf(columns, "%s\t%s\t%s\t%s\n",
			route.Path, route.Mode, strings.Join(functions, ", "), strings.Join(destinations, ", "))
	}
}
