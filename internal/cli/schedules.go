package cli

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
	"github.com/hookonce/hookonce/internal/units"
)

func newRunCommand(flags *adminFlags) *cobra.Command {
	return &cobra.Command{
		Use: "run ROUTE", Short: "Run a route's schedule or catch up now, and show how it went", Args: cobra.ExactArgs(1),
		ValidArgsFunction: flags.complete(routeNames), RunE: flags.run(runSchedules),
	}
}

func runSchedules(r *remote, args []string) error {
	page, err := call[api.List[api.Schedule]](r, http.MethodPost, client.Path("routes", args[0], "run"), nil)
	began := time.Now()
	for err == nil && slices.ContainsFunc(page.Items, func(s api.Schedule) bool { return s.Running }) {
		if err = r.waitToAskAgain(began); err == nil {
			page, err = fetch[api.List[api.Schedule]](r, client.Path("routes", args[0], "schedules"))
		}
	}
	if err != nil {
		return err
	}
	if err := r.show(page, func() { printSchedules(r.printer, page.Items) }); err != nil {
		return err
	}
	if slices.ContainsFunc(page.Items, func(s api.Schedule) bool { return s.Failures > 0 }) {
		return errors.New("the run failed")
	}
	return nil
}

func printSchedules(p *printer, schedules []api.Schedule) {
	for _, s := range schedules {
		when := fmt.Sprintf("cron %s (%s)", s.Cron, s.Timezone)
		if s.Cron == "" {
			when = "every " + units.FormatDuration(time.Duration(s.EverySeconds*float64(time.Second)))
		}
		p.line("\nSchedule:   %s, %s", s.Function, when)
		if s.Running {
			p.line("Next run:   running now")
		} else if !s.NextAt.IsZero() {
			p.line("Next run:   %s", s.NextAt)
		}
		if last := s.Last; last != nil {
			p.line("Last run:   %s, emitted %d: %d accepted, %d already there", last.At, last.Emitted, last.Accepted, last.Duplicates)
			for _, line := range last.Console {
				p.line("  %s: %s", line.Level, line.Text)
			}
			if last.Error != "" {
				p.line("  failed: %s", last.Error)
			}
		}
	}
}
