package attention

import (
	"context"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/internal/units"
	"github.com/hookonce/hookonce/kv"
)

// checkQuiet finds the routes whose sender has not got through for longer than their quiet_after.
func (s *Surveyor) checkQuiet(_ context.Context, survey *Survey) error {
	firstWaits := sync.OnceValues(func() (map[string]kv.Entry, error) { return s.options.Store.Mirror(system.FirstWaits) })
	for i := range survey.Routes {
		route := &survey.Routes[i]
		if route.Settings == nil || route.Settings.QuietAfter <= 0 {
			continue
		}
		since := route.LastPassedAt
		if since.IsZero() {
			since = s.waitingSince(route.Name, firstWaits)
		}
		if silence := survey.Now.Sub(since); silence > route.Settings.QuietAfter {
			survey.Add(Item{Kind: "quiet", Severity: Warning, Route: route.Name},
				"Check that the sender's webhook is switched on, and has this route's URL.",
				"%s: no event has come in for %s.", route.Name, units.FormatDuration(silence))
		}
	}
	return nil
}

// waitingSince is when the route was first seen waiting for its first event. That is stored, so that restarts do not put
// the alert off. While storage fails, this node's start stands in.
func (s *Surveyor) waitingSince(route string, stored func() (map[string]kv.Entry, error)) (since time.Time) {
	key := kv.Key{Store: system.FirstWaits, Name: route}
	entries, err := stored()
	entry, found := entries[route]
	if err == nil && !found {
		entry.Value, _ = s.options.Store.Now().MarshalText() // it fails only past the year 9999
		_, err = s.options.Store.Submit(func(tx *store.Tx) error { return tx.KV.Put(key, entry) })
	}
	if err != nil || since.UnmarshalText(entry.Value) != nil {
		return s.started
	}
	return since
}
