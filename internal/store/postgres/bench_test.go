//go:build unix

package postgres

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
	"github.com/hookonce/hookonce/kv"
)

// BenchmarkAccept claims a new key and adds an event of 2.5 KB, from 64 goroutines.
func BenchmarkAccept(b *testing.B) {
	n := start(b, postgrestest.Start(b, "fsync=on").Database().URL())
	noise := make([]byte, 600)
	_, _ = rand.Read(noise) // it never fails
	payload := &event.Payload{Request: event.Request{Body: []byte(hex.EncodeToString(noise) + strings.Repeat(`"name":1,`, 150))}}
	accept := func(tx *store.Tx) error {
		e := &event.Event{ID: n.NewID(tx.Now()), Route: "orders", Decision: event.Pending, Key: key(rand.Text())}
		e.Deliveries = []event.Delivery{{Destination: "main", Status: event.Pending, Queued: true}}
		tx.Add(e, payload)
		return tx.KV.Put(e.Key, kv.Entry{Value: []byte("true"), Expires: tx.KV.Expiry(time.Hour), Owner: e.ID})
	}
	b.ReportAllocs()
	b.ResetTimer()
	var started atomic.Int64
	var clients errgroup.Group
	for range 64 {
		clients.Go(func() error {
			for started.Add(1) <= int64(b.N) {
				if err := n.Update(accept); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(b, clients.Wait())
	b.StopTimer()
}

// fillWeek adds a week of events on 20 routes, each with a key. Most are delivered, a fifth wait and a few have failed.
func fillWeek(b *testing.B, n node, events int) {
	const week = 7 * 24 * time.Hour
	start := n.Now().Add(-week)
	var commits errgroup.Group
	commits.SetLimit(2)
	for first := 0; first < events; first += 250 {
		change := &store.Change{Now: n.Now()}
		for i := first; i < first+250; i++ {
			e := &event.Event{ID: n.NewID(start.Add(week / time.Duration(events) * time.Duration(i))), Decision: event.Rejected}
			e.Route, e.Key = fmt.Sprint("route", i%20), key(fmt.Sprint("order-", i))
			switch kind := i / 20; {
			case kind%10_000 == 1:
				e.Deliveries = []event.Delivery{{Destination: "main", Status: event.Failed}}
			case kind%5 == 0:
				e.Deliveries = []event.Delivery{{Destination: "main", Status: event.Pending, Queued: true}}
			case kind%5 == 1:
				e.Reason = fmt.Sprint("reason ", kind%1000)
			default:
				e.Deliveries = []event.Delivery{{Destination: "main", Status: event.Delivered}}
			}
			change.Events = append(change.Events, store.EventChange{ID: e.ID, Event: e, Payload: &event.Payload{}, Added: true})
			change.Keys = append(change.Keys, kv.Access{Key: e.Key, Written: true, Entry: kv.Entry{Expires: n.Now().Add(week)}})
		}
		commits.Go(func() error {
			_, err := n.backend.Commit(change)
			return err
		})
	}
	require.NoError(b, commits.Wait())
	_, err := n.backend.fold()
	require.NoError(b, err)
}

// BenchmarkMillion times each read with a million events and keys, and no statistics to help the planner.
func BenchmarkMillion(b *testing.B) {
	n := start(b, postgrestest.Start(b, "autovacuum=off").Database().URL())
	ctx, queue := b.Context(), store.Queue{Route: "route7", Destination: "main"}
	week := store.Steps{First: store.SlotOf(n.Now().Truncate(3*time.Hour)) - 55*18, Width: 18, Count: 56}
	failure := func(_ any, err error) error { return err }
	events := func(filter store.Filter) func() error {
		filter.Limit = 100
		return func() error { return failure(n.Events(ctx, filter)) }
	}
	reads := map[string]func() error{
		"newest":        events(store.Filter{}),
		"oldest":        events(store.Filter{Oldest: true}),
		"route":         events(store.Filter{Route: "route7"}),
		"rare status":   events(store.Filter{Classes: store.ClassesOf(event.Failed)}),
		"absent status": events(store.Filter{Classes: store.ClassesOf(event.Unknown)}),
		"reason":        events(store.Filter{Reason: "reason 6"}),
		"key":           events(store.Filter{Key: "order-1042"}),
		"counts":        func() error { return failure(n.Counts(ctx)) },
		"history":       func() error { return failure(n.History(ctx, week, []string{"route7"})) },
		"stores":        func() error { return failure(n.Stores(ctx)) },
		"usage":         func() error { return failure(n.Usage(ctx)) },
		"queues":        func() error { return failure(n.Fronts(ctx, nil)) },
		"in flight":     func() error { return failure(n.InFlight(ctx, queue)) },
		"sweep":         n.backend.sweep,
		"keys": func() error {
			return failure(n.Entries(kv.Range{Store: "orders", Prefix: "order-5", Limit: 100}, n.Now()))
		},
		"due": func() error {
			_, _, err := n.Due(ctx, queue, n.Now(), 100)
			return err
		},
		"save": func() error {
			newest, err := n.Events(ctx, store.Filter{Route: "route7", Limit: 1})
			if err != nil || len(newest) == 0 {
				return err
			}
			return failure(n.backend.Commit(&store.Change{Events: []store.EventChange{{ID: newest[0].ID, Event: newest[0], Saved: true}}}))
		},
	}
	for _, read := range reads { // so that the server keeps plans that it made for empty tables
		require.NoError(b, read())
	}
	fillWeek(b, n, 1_000_000)
	for _, name := range slices.Sorted(maps.Keys(reads)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, reads[name]())
			}
		})
	}
}
