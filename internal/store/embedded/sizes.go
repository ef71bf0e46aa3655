package embedded

import (
	"context"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/event"
)

// Sizes implements store.Browser.
func (b *Backend) Sizes(context.Context) (map[string]int64, error) {
	e := b.engine.Load()
	e.mu.Lock()
	defer e.mu.Unlock()
	sizes := make(map[string]int64, len(e.totals.routes))
	for name, route := range e.totals.routes {
		if route.counts != (event.Counts{}) {
			sizes[name] = route.bytes
		}
	}
	return sizes, nil
}

// sizeRoutes adds up the routes' bytes in an index last written by 0.1.0, which kept none. It comes before the replay.
func (e *engine) sizeRoutes() {
	if slices.ContainsFunc(slices.Collect(maps.Values(e.totals.routes)), func(r *routeTotals) bool { return r.bytes != 0 }) {
		return
	}
	_ = e.index.view(func(tx *bbolt.Tx) error { // view notes a damaged page, and the folder must still open for verify
		for key, stored := range eventsTable(tx).From(nil) {
			if r, _ := unsealRow(key, stored); r != nil {
				e.totals.route(r.route()).bytes += r.size(r.payload())
			}
		}
		return nil
	})
}
