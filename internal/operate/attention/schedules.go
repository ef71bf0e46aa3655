package attention

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/ingress/schedule"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/units"
	"github.com/hookonce/hookonce/runtime"
)

const (
	scheduleFailures = 3 // in a row
	scheduleSlack    = 5 * time.Minute
)

// checkSchedules gives one item a route, for its first schedule in trouble.
func (s *Surveyor) checkSchedules(_ context.Context, survey *Survey) error {
	states, err := s.schedules.Read(s.options.Store)
	if err != nil {
		return err
	}
	for _, route := range survey.Table.Routes {
		for _, each := range route.Schedules {
			state := cmp.Or(states[each.Key], &schedule.State{})
			if s.addScheduleTrouble(survey, route.Name, each, state) {
				break
			}
		}
	}
	return nil
}

func (s *Surveyor) addScheduleTrouble(survey *Survey, route string, each *routing.Schedule, state *schedule.State) bool {
	item, what := Item{Kind: "schedule", Severity: Warning, Route: route}, "the scheduled function "+each.Function.Name
	if each.Source == event.FromCatchUp {
		what = "catching up"
	}
	due := state.Next(each, survey.Now)
	if !state.RunningSince.IsZero() {
		due = state.RunningSince
	}
	late := min(survey.Now.Sub(due), survey.Now.Sub(s.started))
	switch warning := catchUpWarning(each, state); {
	case state.Failures >= scheduleFailures:
		item.Count = int64(state.Failures)
		survey.Add(item, "Fix the cause, then choose Run now. It goes on from where it last succeeded.",
			"%s: %s has failed %d times in a row: %s", route, what, state.Failures, state.Last.Error)
	case late > each.Timeout+scheduleSlack:
		survey.Add(item, "The log says why.", "%s: %s is %s late.", route, what, units.FormatDuration(late.Round(time.Minute)))
	case warning != "":
		survey.Add(item, "Look at the sender for events that did not come, and send them again from there.", "%s: %s", route, warning)
	default:
		return false
	}
	return true
}

// catchUpWarning is how catching up says that it had to pass over events.
func catchUpWarning(each *routing.Schedule, state *schedule.State) string {
	if each.Source != event.FromCatchUp || state.Last == nil {
		return ""
	}
	console := state.Last.Console
	if at := slices.IndexFunc(console, func(line event.ConsoleLine) bool { return line.Level == runtime.LevelWarn }); at >= 0 {
		return console[at].Text
	}
	return ""
}
