// Package schedule runs routes' scheduled functions: each tick on one node, and one run at a time.
package schedule

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookonce/hookonce/internal/ingress/intake"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
)

const (
	lookEvery = time.Second // for asks, and again after finding that another node is running a schedule
	maxAtOnce = 32          // runs on one node
	// recheckEvery bounds the trust in a due time: another node may have run the schedule, been asked to go on, and died.
	recheckEvery = 30 * time.Second
)

// Options are what a Service works with.
type Options struct {
	Store  *store.Store
	Live   *routing.Live
	Intake *intake.Intake
	Log    *slog.Logger
}

// Service is one node's part in running the schedules. With none, it does nothing until the table changes.
type Service struct {
	Options
	wake    chan struct{}
	ended   chan turn
	running sync.WaitGroup
	warning rate.Sometimes

	// Only Run uses these.
	table      *routing.Table
	entries    map[string]*entry // by key
	pruned     bool
	asksReadAt time.Time
	recheckAt  time.Time
	states     States
	busy       map[string]context.CancelFunc
}

type entry struct {
	route    *routing.Route
	schedule *routing.Schedule
	due      time.Time // a hint: the stored state decides
	rest     time.Time // no turn starts before this, asked for or not
}

// turn is what came of looking at one schedule.
type turn struct {
	key  string
	next time.Time // zero: look again soon
}

// New returns a Service.
func New(options Options) *Service {
	return &Service{
		Options: options, wake: make(chan struct{}, 1), ended: make(chan turn, maxAtOnce),
		warning: rate.Sometimes{Interval: time.Minute}, busy: map[string]context.CancelFunc{},
	}
}

// Wake has the service look at the table and the asks now.
func (s *Service) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Ask has a run start now, or after the one that is under way.
func (s *Service) Ask(schedules ...*routing.Schedule) error {
	defer s.Wake()
	return s.Store.Update(func(tx *store.Tx) error { return intake.AskToRun(tx, schedules...) })
}

// Run runs what is due until ctx ends. A run that this cuts short is repeated by the next node that can.
func (s *Service) Run(ctx context.Context) {
	defer s.running.Wait()
	for ctx.Err() == nil {
		s.follow()
		var look <-chan time.Time
		if len(s.entries) > 0 || !s.pruned {
			look = time.After(s.startDue(ctx))
		}
		select {
		case <-ctx.Done():
		case <-s.wake:
			s.asksReadAt = time.Time{}
		case <-look:
		case turn := <-s.ended:
			s.note(turn)
		}
	}
}

// follow takes up the table in force, and ends the runs of schedules that have left it.
func (s *Service) follow() {
	if table := s.Live.Load(); table != s.table {
		former := s.entries
		s.table, s.entries, s.pruned = table, map[string]*entry{}, false
		for _, route := range table.Routes {
			for _, schedule := range route.Schedules {
				if s.entries[schedule.Key] = former[schedule.Key]; former[schedule.Key] == nil || former[schedule.Key].schedule != schedule {
					s.entries[schedule.Key] = &entry{route: route, schedule: schedule}
				}
			}
		}
		for key, cancel := range s.busy {
			if s.entries[key] == nil {
				cancel()
			}
		}
	}
	if !s.pruned {
		s.pruned = s.prune() == nil
	}
}

// startDue returns how long to wait before the next look.
func (s *Service) startDue(ctx context.Context) time.Duration {
	now, wait := s.Store.Now(), lookEvery
	s.readAsks()
	s.recheck(now)
	for key, e := range s.entries {
		if s.busy[key] != nil || len(s.busy) == maxAtOnce || time.Now().Before(e.rest) {
			continue
		}
		if early := e.due.Sub(now); early > 0 {
			wait = min(wait, early)
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		route, schedule := e.route, e.schedule
		s.busy[key] = cancel
		s.running.Go(func() {
			defer cancel()
			s.ended <- turn{key, s.take(ctx, route, schedule)}
		})
		e.due = now // a reload or an ask clears it, and the turn's answer is then out of date
	}
	return wait
}

// readAsks makes the schedules due that have been asked to run, at a pace that the number of runs does not raise.
func (s *Service) readAsks() {
	if time.Since(s.asksReadAt) < lookEvery/2 {
		return
	}
	s.asksReadAt = time.Now()
	asks, _ := s.Store.Mirror(system.ScheduleAsks) // they stay until a later look
	for key := range asks {
		if e := s.entries[key]; e != nil {
			e.due = time.Time{}
		}
	}
}

// recheck brings forward the due times that the stored states have overtaken.
func (s *Service) recheck(now time.Time) {
	if time.Now().Before(s.recheckAt) {
		return
	}
	s.recheckAt = time.Now().Add(recheckEvery)
	states, _ := s.states.Read(s.Store) // without them, each schedule's own turn finds out
	for key, e := range s.entries {
		if state := states[key]; state == nil {
			e.due = time.Time{}
		} else if next := state.Next(e.schedule, now); next.Before(e.due) {
			e.due = next
		}
	}
}

func (s *Service) note(ended turn) {
	delete(s.busy, ended.key)
	switch e := s.entries[ended.key]; {
	case e == nil:
		s.pruned = false
	case ended.next.IsZero():
		e.due, e.rest = time.Time{}, time.Now().Add(lookEvery)
	case !e.due.IsZero():
		e.due = ended.next
	}
}
