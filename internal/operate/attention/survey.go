// Package attention finds what needs a person. The overview, status, alerts and metrics all show one Survey, so they agree.
package attention

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/egress/dispatch"
	"github.com/hookonce/hookonce/internal/ingress/schedule"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/retention"
)

// Options are what a Surveyor looks at.
type Options struct {
	Store       *store.Store
	Live        *routing.Live
	Dispatch    *dispatch.Service
	ReloadError func() error // why the last reload failed, or nil
}

// Survey is how things stand at one moment.
type Survey struct {
	Now    time.Time
	Table  *routing.Table
	Usage  store.Usage
	Routes []Route
	Items  []Item // most urgent first
	// Partial means that some of the store is damaged, and so left out. One of the Items says so.
	Partial bool

	fronts map[store.Queue]store.Front
}

// Check looks for one kind of trouble, and adds what it finds to the survey.
type Check func(ctx context.Context, survey *Survey) error

// Surveyor makes surveys. It is safe for concurrent use.
type Surveyor struct {
	options    Options
	checks     []Check
	nodeChecks []NodeCheck
	nodeID     string
	started    time.Time
	signatures signatures

	// What has not changed is not read again, so that a survey of idle routes costs the store nothing.
	readings  store.Memo[reading]
	described store.Memo[Route]
	replaced  store.Memo[int64]
	dropped   store.Memo[map[string]retention.Dropped]
	schedules schedule.States
}

// New returns a Surveyor.
func New(options Options) *Surveyor {
	s := &Surveyor{options: options, nodeID: rand.Text(), started: options.Store.Now(), signatures: signatures{store: options.Store}}
	s.checks = []Check{s.checkNodes, checkWarnings, s.checkRoutes, s.checkQuiet, checkQueues, s.checkSchedules}
	s.nodeChecks = []NodeCheck{s.checkReload, checkStoredRoutes}
	return s
}

// Include adds a check of something that this package cannot see. Call it before the first survey.
func (s *Surveyor) Include(check Check) { s.checks = append(s.checks, check) }

// Survey reads the store and runs every check.
func (s *Surveyor) Survey(ctx context.Context) (*Survey, error) {
	survey := &Survey{Now: s.options.Store.Now().UTC(), Table: s.options.Live.Load()}
	r, err := s.read(ctx)
	if survey.endedBy(err) {
		return nil, err
	}
	survey.Routes, survey.fronts = r.routes(survey.Table), r.fronts
	if err := s.describeAll(ctx, survey.Table, survey.Routes, r.fronts); survey.endedBy(err) {
		return nil, err
	}
	if survey.Usage, err = s.options.Store.Usage(ctx); err != nil {
		return nil, err
	}
	for _, check := range s.checks {
		if err := check(ctx, survey); survey.endedBy(err) {
			return nil, err
		}
	}
	// Storage is judged last, when the other checks have met any damage, and listed first.
	others := survey.Items
	survey.Items = nil
	s.checkStorage(ctx, survey)
	survey.Items = append(survey.Items, others...)
	slices.SortStableFunc(survey.Items, byUrgency)
	return survey, nil
}

// endedBy lets a survey go on past damage, which is when it is most needed.
func (s *Survey) endedBy(err error) bool {
	damaged := errors.Is(err, store.ErrDamaged)
	s.Partial = s.Partial || damaged
	return err != nil && !damaged
}

func (s *Surveyor) checkReload(survey *Survey) {
	if err := s.options.ReloadError(); err != nil {
		survey.Add(Item{Kind: "reload", Severity: Critical},
			"Fix the file; the earlier configuration is still running.", "The last reload failed: %v", err)
	}
}

func checkWarnings(_ context.Context, survey *Survey) error {
	for _, warning := range survey.Table.Config.Warnings {
		survey.Add(Item{Kind: "config", Severity: Info}, "", "%s", warning)
	}
	return nil
}

// ReloadError says why the last edit of the files is not in force, or is nil.
func (s *Surveyor) ReloadError() error { return s.options.ReloadError() }
