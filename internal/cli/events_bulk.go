package cli

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
	"github.com/hookonce/hookonce/internal/units"
)

func newBulkCommands(flags *adminFlags) []*cobra.Command {
	jobs := &cobra.Command{
		Use: "jobs", Short: "List recent bulk jobs", Args: cobra.NoArgs,
		RunE: flags.run(func(r *remote, _ []string) error {
			page, err := fetch[api.List[api.Job]](r, client.Path("bulk"))
			if err != nil {
				return err
			}
			return r.show(page, func() { printJobs(r.printer, page.Items...) })
		}),
	}
	cancel := &cobra.Command{
		Use: "cancel JOB", Short: "Cancel a bulk job", Args: cobra.ExactArgs(1),
		ValidArgsFunction: flags.complete(func(r *remote, _ []string, _ string) []string {
			return namesAt(r, client.Path("bulk"), func(job api.Job) string { return job.ID })
		}),
		RunE: flags.run(func(r *remote, args []string) error { return cancelJob(r, args[0]) }),
	}
	return []*cobra.Command{newBulkCommand(flags), newErasePersonCommand(flags), jobs, cancel}
}

func newBulkCommand(flags *adminFlags) *cobra.Command {
	var body api.Bulk
	cmd := &cobra.Command{
		Use:       "bulk replay|rerun|resolve|discard",
		Short:     "Act on every event that a filter selects",
		Long:      "Act on every event that a filter selects. It counts them and asks first. An interrupt cancels the job.",
		Example:   "  hookonce events bulk replay --route orders --status failed",
		ValidArgs: []string{"replay", "rerun", "resolve", "discard"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}
	filter := addFilterFlags(cmd, flags)
	addPeriodFlags(cmd, &filter.Since, &filter.Until)
	addReplayFlags(cmd, &body.Replay)
	addVerdictFlags(cmd, &body.Verdict)
	cmd.Flags().Float64Var(&body.Rate, "rate", 0, "events a second (default: 20 if the action sends, else no limit)")
	countOnly := cmd.Flags().Bool("count", false, "only count them")
	detach := cmd.Flags().Bool("detach", false, "start the job and leave it running")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = flags.run(func(r *remote, args []string) error {
		if body.Action, body.Filter = args[0], *filter; body.Action == "resolve" && body.Delivered == nil {
			return exitWith(exitUsage, errors.New("resolve needs --delivered or --not-delivered"))
		}
		count, err := call[api.BulkCount](r, http.MethodPost, client.Path("bulk", "count"), body)
		if err != nil {
			return err
		}
		remarkOnCount(r.printer, &body, &count)
		if *countOnly || count.Count == 0 {
			return r.show(count, func() { r.line("%s to %s", units.Count(count.Count, "event"), body.Action) })
		}
		if err := r.confirm(r, *yes, "This will %s %s. Go on?", body.Action, units.Count(count.Count, "event")); err != nil {
			return err
		}
		body.Selection = count.Selection
		return runJob(r, client.Path("bulk"), body, *detach)
	})
	return cmd
}

func remarkOnCount(p *printer, body *api.Bulk, count *api.BulkCount) {
	if count.LeftOut > 0 {
		p.remark("Left out: %s, the last because %s.", units.Count(count.LeftOut, "event"), count.LastRefusal)
	}
	if body.Action != "replay" && body.Action != "rerun" {
		return
	}
	if count.Delivered > 0 {
		p.remark("Delivered already: %s. The destination will get each again.", units.Count(count.Delivered, "event"))
	}
	if count.Duplicates > 0 {
		consequence := "The destination may act on each a second time."
		if body.Action == "rerun" && !body.Force {
			consequence = "One that gets a new key is delivered. One whose key has expired is skipped, unless you add --force."
		}
		p.remark("Stopped as duplicates: %s. %s", units.Count(count.Duplicates, "event"), consequence)
	}
}

func runJob(r *remote, start *url.URL, body any, detach bool) error {
	// An interrupt waits for the job's ID, without which the job could not be cancelled.
	job, err := client.Call[api.Job](context.WithoutCancel(r), r.client, http.MethodPost, start, body)
	id, began := job.ID, time.Now()
	for err == nil && !detach && job.State == api.JobRunning {
		r.progress(job.Action, api.Progress{Done: job.Done + job.Skipped, Total: job.Total})
		if err = r.waitToAskAgain(began); err == nil {
			job, err = fetch[api.Job](r, client.Path("bulk", id))
		}
	}
	if errors.Is(err, context.Canceled) && id != "" {
		var stop context.CancelFunc
		r.Context, stop = context.WithTimeout(context.WithoutCancel(r.Context), 10*time.Second)
		defer stop()
		return cmp.Or(cancelJob(r, id), err)
	}
	if err != nil {
		r.endProgress()
		return err
	}
	if err := r.show(job, func() { printJobs(r.printer, job) }); err != nil || job.State != "cancelled" {
		return err
	}
	return errors.New("the job was cancelled")
}

func cancelJob(r *remote, id string) error {
	job, err := call[api.Job](r, http.MethodDelete, client.Path("bulk", id), nil)
	if err != nil {
		return err
	}
	return r.show(job, func() { printJobs(r.printer, job) })
}

func printJobs(p *printer, jobs ...api.Job) {
	table(p, "JOB STARTED ACTION STATE TOTAL DONE SKIPPED DETAIL", jobs, func(job api.Job) []any {
		var failures string
		if job.Errors > 0 {
			failures = "a function failed in " + units.Count(job.Errors, "event")
		}
		return []any{job.ID, job.StartedAt, job.Action, job.State, job.Total, job.Done, job.Skipped, joinPresent(failures, job.LastRefusal)}
	})
}
