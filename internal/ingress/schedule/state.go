package schedule

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const (
	firstRetry   = 10 * time.Second
	longestRetry = time.Hour
	// clockSlack is how far ahead a run's start may lie before the clock counts as having been set back.
	clockSlack = time.Minute
)

// State is what is stored about a schedule, as JSON.
type State struct {
	Since        time.Time `json:"since"`                  // when a node first had it
	Lineage      string    `json:"lineage,omitempty"`      // the store's, as of Since
	RunningSince time.Time `json:"running_since,omitzero"` // after a crash, it stays until the run has been repeated
	Again        time.Time `json:"again,omitzero"`         // set by the function or by a failure, in the place of the next tick
	Failures     int       `json:"failures,omitempty"`     // in a row
	Last         *Run      `json:"last,omitempty"`
}

// Run is how one run went. Its texts are masked.
type Run struct {
	At      time.Time           `json:"at"`
	Took    time.Duration       `json:"took"`
	Error   string              `json:"error,omitempty"`
	Console []event.ConsoleLine `json:"console,omitempty"`
	// Emitted counts the events by the word for their decision.
	Emitted map[string]int `json:"emitted,omitempty"`
}

// Count is how many events the run emitted.
func (r *Run) Count() (all int) {
	for _, count := range r.Emitted {
		all += count
	}
	return all
}

// Next is when a schedule is due. It follows from the last run alone, so ticks that were missed become one.
func (s *State) Next(schedule *routing.Schedule, now time.Time) time.Time {
	switch {
	case !s.RunningSince.IsZero():
		return now
	case s.Last == nil && schedule.Cron == "", s.Last != nil && s.Last.At.After(now.Add(clockSlack)):
		return now
	case s.Last == nil:
		return schedule.Next(s.Since)
	case !s.Again.IsZero():
		return s.Again
	default:
		return schedule.Next(s.Last.At)
	}
}

// finish notes a run that has ended. again is the wait that its function asked for, if any.
func (s *State) finish(schedule *routing.Schedule, run *Run, again *time.Duration, now time.Time) {
	s.RunningSince, s.Again, s.Last = time.Time{}, time.Time{}, run
	if s.Failures++; run.Error == "" {
		s.Failures = 0
	}
	switch {
	case again != nil && (*again > 0 || s.Failures == 0):
		s.Again = now.Add(*again)
	case s.Failures > 0:
		if retry := now.Add(min(firstRetry<<min(s.Failures-1, 10), longestRetry)); retry.Before(schedule.Next(run.At)) {
			s.Again = retry
		}
	}
}

func stateKey(schedule *routing.Schedule) kv.Key {
	return kv.Key{Store: system.Schedules, Name: schedule.Key}
}
func askKey(schedule *routing.Schedule) kv.Key {
	return kv.Key{Store: system.ScheduleAsks, Name: schedule.Key}
}

// Read returns a schedule's state, which is empty until a node has taken it up.
func Read(s *store.Store, schedule *routing.Schedule) (*State, error) {
	return decodeState(s.Entry(stateKey(schedule)))
}

// States reads the state of every schedule, again only when one has changed.
type States struct{ memo store.Memo[map[string]*State] }

// Read returns the stored states by key. Callers share them.
func (m *States) Read(s *store.Store) (map[string]*State, error) {
	return m.memo.Get("", s.Stamp(system.Schedules), func() (map[string]*State, error) {
		entries, err := s.AllEntries(system.Schedules)
		states := make(map[string]*State, len(entries))
		for key, entry := range entries {
			if states[key], err = decodeState(entry, true, err); err != nil {
				break
			}
		}
		return states, err
	})
}

// Asked reports whether a run has been asked for, and has not ended yet.
func Asked(s *store.Store, schedule *routing.Schedule) (bool, error) {
	_, found, err := s.Entry(askKey(schedule))
	return found, err
}

func decodeState(entry kv.Entry, found bool, err error) (*State, error) {
	state := &State{}
	if err != nil || !found {
		return state, err
	}
	if err := json.Unmarshal(entry.Value, state); err != nil {
		return state, fmt.Errorf("reading a schedule's state: %w", err)
	}
	return state, nil
}

func (s *State) save(tx *store.Tx, key kv.Key) error {
	value, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return tx.KV.Put(key, kv.Entry{Value: value})
}
