package postgres

import (
	"cmp"
	"context"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
)

// The room that row headers and index entries add to each event and key.
const (
	eventOverhead = 400
	keyOverhead   = 130
)

// slotOf numbers the slot that holds a time in Unix milliseconds.
func slotOf(ms int64) int32 { return int32(ms / store.SlotWidth.Milliseconds()) }

// Counts returns the number of stored events for each route that has any.
func (b *Backend) Counts(ctx context.Context) (map[string]event.Counts, error) {
	routes := map[string]event.Counts{}
	err := b.query(ctx, statement{
		sql:  `SELECT name, class, n FROM hookonce.counts WHERE class > 0 AND class < $1 AND n <> 0`,
		args: []any{int16(event.Classes)},
		row: func(rows pgx.Rows) error {
			var route []byte
			var class, n int64
			err := rows.Scan(&route, &class, &n)
			counts := routes[string(route)]
			counts[class] = n
			routes[string(route)] = counts
			return err
		},
	})
	return routes, err
}

// Sizes implements store.Browser. The bytes of a single class mean nothing: a payload stays with the class that it came in.
func (b *Backend) Sizes(ctx context.Context) (map[string]int64, error) {
	sizes := map[string]int64{}
	err := b.query(ctx, statement{
		sql:  `SELECT name, sum(bytes + n * $1::bigint)::bigint FROM hookonce.counts WHERE class > 0 GROUP BY name HAVING sum(n) <> 0`,
		args: []any{eventOverhead},
		row: func(rows pgx.Rows) error {
			var route []byte
			var size int64
			err := rows.Scan(&route, &size)
			sizes[string(route)] = size
			return err
		},
	})
	return sizes, err
}

// Stores lists the KV stores that hold keys, by name.
func (b *Backend) Stores(ctx context.Context) (stores []store.KeyCount, err error) {
	err = b.query(ctx, statement{
		sql: `SELECT name, n FROM hookonce.counts WHERE class = 0 AND n <> 0 ORDER BY name`,
		row: func(rows pgx.Rows) error {
			var name []byte
			var keys int64
			err := rows.Scan(&name, &keys)
			stores = append(stores, store.KeyCount{Store: string(name), Keys: keys})
			return err
		},
	})
	return stores, err
}

// Usage reports how much room the data takes. It cannot see how full the database's disk is.
func (b *Backend) Usage(ctx context.Context) (usage store.Usage, err error) {
	err = b.query(ctx, statement{
		sql: `SELECT coalesce(sum(bytes + n * CASE class WHEN 0 THEN $1::bigint ELSE $2 END), 0)::bigint,
				(SELECT sum(pg_total_relation_size(t))::bigint
				FROM unnest('{hookonce.events,hookonce.payloads,hookonce.queue,hookonce.keys}'::regclass[]) t)
			FROM (SELECT class, n, bytes FROM hookonce.totals UNION ALL SELECT class, n, bytes FROM hookonce.tallies) t`,
		args: []any{keyOverhead, eventOverhead},
		row:  into(&usage.Live, &usage.Disk),
	})
	if err != nil {
		return store.Usage{}, err
	}
	usage.Disk, usage.Room = max(usage.Disk, usage.Live), cmp.Or(b.maxSize, math.MaxInt64)-usage.Live
	usage.Full = usage.Room <= 0
	b.full.Store(usage.Full)
	return usage, nil
}
