package cli

import (
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
)

func newRoutesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "routes", Short: "List, save, pause and resume routes", Args: cobra.NoArgs}
	flags := addAdminFlags(cmd)
	cmd.RunE = flags.run(listRoutes)
	cmd.AddCommand(newBacktestCommand(flags), newFillKeysCommand(flags), newSuggestKeyCommand(flags))
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List routes with their counts", Args: cobra.NoArgs, RunE: cmd.RunE},
		&cobra.Command{
			Use: "show ROUTE", Short: "Show a route's URL and destinations", Args: cobra.ExactArgs(1),
			ValidArgsFunction: flags.complete(routeNames),
			RunE: flags.run(func(r *remote, args []string) error {
				return showRoute(r, http.MethodGet, nil, "routes", args[0])
			}),
		},
		newApplyCommand(flags),
		newExportCommand(flags),
		newVersionsCommand(flags),
		newRollbackCommand(flags),
		newDeleteRouteCommand(flags),
		newRunCommand(flags),
		newPauseCommand(flags, "pause", "Stop delivering; requests are still taken and stored"),
		newPauseCommand(flags, "resume", "Deliver again"),
		newPauseCommand(flags, "try-now", "Try what waits after a failure at once; what is paused stays paused"),
	)
	return cmd
}

func routeNames(r *remote, _ []string, _ string) []string {
	return namesAt(r, client.Path("route-names"), func(route api.RouteName) string { return route.Name })
}

func newPauseCommand(flags *adminFlags, verb, short string) *cobra.Command {
	var body api.Pause
	cmd := &cobra.Command{
		Use: verb + " ROUTE", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: flags.complete(routeNames),
		RunE: flags.run(func(r *remote, args []string) error {
			return showRoute(r, http.MethodPost, body, "routes", args[0], verb)
		}),
	}
	cmd.Flags().StringVar(&body.Destination, "destination", "", "only this destination")
	return cmd
}

func listRoutes(r *remote, _ []string) error {
	page, err := fetch[api.List[api.Route]](r, client.Path("routes"))
	if err != nil {
		return err
	}
	return r.show(page, func() { printRoutes(r.printer, page.Items) })
}

func printRoutes(p *printer, routes []api.Route) {
	const heading = "ROUTE STATE RECEIVED DELIVERED DUPLICATE FILTERED REFUSED PENDING FAILED UNKNOWN ERROR BACKLOG LAST"
	table(p, heading, routes, func(route api.Route) []any {
		c := route.Counts
		last := ""
		if route.LastEvent != nil {
			last = age(route.LastEvent.ReceivedAt) + " ago"
		}
		return []any{
			route.Name, routeState(route), route.Received, c.Delivered, route.Duplicates, route.Filtered, route.Unauthorized,
			c.Pending, c.Failed, c.Unknown, c.Error, age(route.BacklogSince), last,
		}
	})
	for _, route := range routes {
		remarkOnTiming(p, route.Name, route.Timing)
	}
}

func routeState(route api.Route) string {
	switch {
	case route.Removed:
		return "removed"
	case route.Broken:
		return "broken"
	case route.Refusing:
		return "refusing"
	case route.Paused:
		return "paused"
	case slices.ContainsFunc(route.Destinations, func(d api.Destination) bool { return d.Breaker == "open" }):
		return "breaker open"
	case slices.ContainsFunc(route.Destinations, func(d api.Destination) bool { return d.Failing }):
		return "failing"
	case slices.ContainsFunc(route.Destinations, func(d api.Destination) bool { return d.Unavailable && d.Via == "" }):
		return "nobody pulling"
	case slices.ContainsFunc(route.Destinations, func(d api.Destination) bool { return d.Unavailable }):
		return "not connected"
	case slices.ContainsFunc(route.Destinations, func(d api.Destination) bool { return d.Paused }):
		return "partly paused"
	default:
		return "running"
	}
}

func showRoute(r *remote, method string, body any, path ...string) error {
	route, err := call[api.Route](r, method, client.Path(path...), body)
	if err != nil {
		return err
	}
	return r.show(route, func() {
		printRoutes(r.printer, []api.Route{route})
		r.line("\nURL:        %s\nFunctions:  %s\n", route.URL, strings.Join(route.Functions, ", "))
		if route.Origin == api.OriginStore {
			r.line("Stored as version %d\n", route.Version)
		}
		table(r.printer, "DESTINATION URL PAUSED BREAKER NEXT-TRY CAUSE", route.Destinations, func(d api.Destination) []any {
			var next any = ""
			if !d.RetryAt.IsZero() {
				next = d.RetryAt
			}
			return []any{d.Name, d.URL, d.Paused, d.Breaker, next, d.LastError}
		})
		printSchedules(r.printer, route.Schedules)
	})
}
