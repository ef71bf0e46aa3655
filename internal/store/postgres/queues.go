package postgres

import (
	"context"
	"encoding/binary"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// queued returns up to limit of a queue's events whose due times lie from first to last, with those times.
func (b *Backend) queued(ctx context.Context, q store.Queue, first, last int64, limit int) ([]event.ID, []int64, error) {
	var ids []event.ID
	var times []int64
	err := b.query(ctx, statement{
		sql:  `SELECT id, due FROM hookonce.queued($1, $2, $3, $4, $5)`,
		args: []any{[]byte(q.Route), []byte(q.Destination), first, last, max(limit, 0)},
		row: func(rows pgx.Rows) error {
			var id []byte
			var due int64
			if err := rows.Scan(&id, &due); err != nil {
				return err
			}
			ids, times = append(ids, event.ID(id)), append(times, due)
			return nil
		},
	})
	return ids, times, err
}

// Due returns up to limit events that are due by now, and with fewer, when the next one is.
func (b *Backend) Due(ctx context.Context, queue store.Queue, now time.Time, limit int) ([]event.ID, time.Time, error) {
	ids, times, err := b.queued(ctx, queue, 0, math.MaxInt64, limit)
	for i, due := range times {
		if due > millis(now) {
			return ids[:i], fromMillis(due), err
		}
	}
	return ids, time.Time{}, err
}

// DueAfter returns up to limit queued events that are due later than t.
func (b *Backend) DueAfter(ctx context.Context, queue store.Queue, t time.Time, limit int) ([]event.ID, error) {
	ids, _, err := b.queued(ctx, queue, millis(t)+1, math.MaxInt64, limit)
	return ids, err
}

// InFlight returns the events whose delivery is in flight.
func (b *Backend) InFlight(ctx context.Context, queue store.Queue) ([]event.ID, error) {
	ids, _, err := b.queued(ctx, queue, inFlight, inFlight, math.MaxInt32)
	return ids, err
}

// Fronts implements store.Queues.
func (b *Backend) Fronts(ctx context.Context, routes []string) (fronts []store.Front, err error) {
	var names byteas
	for _, route := range routes {
		names.addString(route)
	}
	err = b.query(ctx, statement{
		sql:     `SELECT route, destination, in_flight, due FROM hookonce.fronts($1)`,
		encoded: [][]byte{names.bytes()},
		row: func(rows pgx.Rows) error {
			raw := rows.RawValues()
			front := store.Front{Queue: store.Queue{Route: string(raw[0]), Destination: string(raw[1])}, InFlight: raw[2][0] != 0}
			if front.Queued = raw[3] != nil; front.Queued {
				front.Due = time.UnixMilli(int64(binary.BigEndian.Uint64(raw[3])))
			}
			fronts = append(fronts, front)
			return nil
		},
	})
	return fronts, err
}
