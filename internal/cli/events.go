package cli

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
	"github.com/hookonce/hookonce/internal/event"
)

func newEventsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "events", Short: "Find events and act on them", Args: cobra.NoArgs}
	flags := addAdminFlags(cmd)
	list := &cobra.Command{
		Use: "list [ID | KEY | TEXT]", Short: "List events, newest first, or search them", Args: cobra.MaximumNArgs(1),
		Example:           "  hookonce events list 1042\n  hookonce events list --route orders --status failed,unknown --since 24h",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	makeEventList(cmd, flags)
	makeEventList(list, flags)
	cmd.AddCommand(list, newEventShowCommand(flags), newEventBodyCommand(flags), newEventDryRunCommand(flags))
	cmd.AddCommand(newHandInCommand(flags), newUnseenCommand(flags))
	cmd.AddCommand(newActionCommands(flags)...)
	cmd.AddCommand(newBulkCommands(flags)...)
	return cmd
}

func addFilterFlags(cmd *cobra.Command, flags *adminFlags) *api.EventFilter {
	filter := &api.EventFilter{}
	set := cmd.Flags()
	set.StringVar(&filter.Route, "route", "", "only this route")
	set.StringVar(&filter.Status, "status", "", "only these statuses, with commas between")
	set.StringVar(&filter.Reason, "reason", "", "only those rejected for this reason")
	set.StringVar(&filter.Key, "key", "", "only those with this exact key")
	set.StringVarP(&filter.Q, "text", "q", "", "only those with this text in the body")
	set.StringVar(&filter.Search, "search", "", "only those with this text in the key, path, query or body")
	reasons := []string{event.ReasonDuplicate, event.ReasonSignature, event.ReasonFilter}
	completeFlag(cmd, "route", flags.complete(routeNames))
	completeFlag(cmd, "status", cobra.FixedCompletions(event.Words(), cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "reason", cobra.FixedCompletions(reasons, cobra.ShellCompDirectiveNoFileComp))
	return filter
}

func addPeriodFlags(cmd *cobra.Command, since, until *string) {
	cmd.Flags().StringVar(since, "since", *since, "from this `time`: 2026-03-01T09:00:00Z, 2026-03-01 (UTC) or an age such as 24h")
	cmd.Flags().StringVar(until, "until", "", "before this `time`")
}

func eventsURL(f *api.EventFilter) *url.URL {
	return client.With(client.Path("events"),
		"route", f.Route, "status", f.Status, "reason", f.Reason, "key", f.Key, "q", f.Q, "search", f.Search,
		"since", f.Since, "until", f.Until)
}

func makeEventList(cmd *cobra.Command, flags *adminFlags) {
	filter := addFilterFlags(cmd, flags)
	addPeriodFlags(cmd, &filter.Since, &filter.Until)
	limit := cmd.Flags().UintP("limit", "n", 50, "how many; 0 for all")
	wholeWord := cmd.Flags().BoolP("whole-word", "w", false, "do not search inside longer words, which reads every event")
	cmd.MarkFlagsMutuallyExclusive("whole-word", "text")
	cmd.RunE = flags.run(func(r *remote, args []string) error {
		filter.Search = cmp.Or(strings.Join(args, ""), filter.Search)
		printed, announced := 0, false
		found, err := collectPagesUntil(r, eventsURL(filter), int(*limit), func(found *pages[api.Event]) bool {
			if found.InsideWords && !*wholeWord && !r.json && !announced { // the rest can take a while
				r.endProgress()
				printEventTable(r.printer, found.Items)
				printed, announced = len(found.Items), true
				r.remark("%s as a whole word. Looking inside longer words, which --whole-word skips.", haveIt(printed))
			}
			return found.InsideWords && *wholeWord
		})
		if err != nil && len(found.Items) == 0 {
			return err
		}
		if *wholeWord && filter.Search != "" {
			keepWholeWords(&found)
		}
		return cmp.Or(r.show(found, func() { // an interrupted search shows its finds
			printEventTable(r.printer, found.Items[printed:])
			found.remarkOnEnd(r.printer, "event")
		}), err)
	})
}

func haveIt(events int) string {
	switch events {
	case 0:
		return "No event has it"
	case 1:
		return "1 event has it"
	default:
		return strconv.Itoa(events) + " events have it"
	}
}

func keepWholeWords(found *pages[api.Event]) {
	found.Items = slices.DeleteFunc(found.Items, func(e api.Event) bool { return e.Match != nil && !e.Match.WholeWord })
	if found.InsideWords {
		found.Next, found.InsideWords = "", false
	}
}

func printEventTable(p *printer, events []api.Event) {
	table(p, "ID RECEIVED ROUTE STATUS KEY DETAIL", events, func(e api.Event) []any {
		return []any{e.ID, e.ReceivedAt, e.Route, e.Class, shorten(e.Key), eventRemark(e)}
	})
}

func eventRemark(e api.Event) string {
	remark := cmp.Or(e.Hint, e.Reason)
	if e.Original != "" && e.Reason == event.ReasonDuplicate {
		remark += " of " + e.Original
	}
	if e.BodyDiffers {
		remark += " (body differs from the original)"
	}
	if m := e.Match; m != nil && m.In != "key" && m.Text != "" {
		remark = strings.TrimSpace(remark + " (in the " + m.In + ": " + shorten(m.Before+m.Text+m.After) + ")")
	}
	if remark == "" && e.Warned {
		remark = "a function logged a warning"
	}
	return remark
}

// eventIDs completes with the newest events that have one of the statuses.
func eventIDs(flags *adminFlags, statuses string) cobra.CompletionFunc {
	return flags.complete(func(r *remote, _ []string, _ string) []string {
		return namesAt(r, eventsURL(&api.EventFilter{Status: statuses}), func(e api.Event) string { return e.ID })
	})
}

func newEventBodyCommand(flags *adminFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use: "body ID", Short: "Print an event's body", Args: cobra.ExactArgs(1), ValidArgsFunction: eventIDs(flags, ""),
	}
	form := cmd.Flags().String("form", "received", "received, decoded (gzip undone) or outgoing")
	forms := []string{"received", "decoded", "outgoing"}
	completeFlag(cmd, "form", cobra.FixedCompletions(forms, cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = flags.run(func(r *remote, args []string) error {
		u := client.With(client.Path("events", args[0], "body"), "form", *form)
		response, err := r.client.Open(r, http.MethodGet, r.url(u), nil)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		if response.Header.Get("Hookonce-Masked") != "" {
			r.remark("A credential in this body is masked; the full token gets the exact bytes.")
		}
		if isTerminal(r.out) {
			body = []byte(strings.TrimSuffix(escapeExcept(string(body), "\n\t"), "\n") + "\n")
		}
		_, err = r.out.Write(body)
		return err
	})
	return cmd
}
