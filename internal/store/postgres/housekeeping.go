package postgres

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

const (
	housekeepingInterval = time.Second
	// idleRounds is how many intervals a round waits while no event or user's key changes.
	idleRounds = 5
	// vacuumAfter is how many tallies may be folded before their room is reclaimed. Every count scans that table, so it
	// cannot wait for autovacuum's next round.
	vacuumAfter = 10_000
)

// housekeep runs on every node. Nodes that meet in it waste a little work and do no harm.
func (b *Backend) housekeep() {
	var folded int64
	for round := 0; sleep(b.ctx, housekeepingInterval/2+rand.N(housekeepingInterval)); round++ {
		b.waitlist.forget()
		busy := b.feed.eventsAt.within(3*housekeepingInterval) || b.keysAt.within(3*housekeepingInterval)
		if b.available() != nil || !busy && round%idleRounds != 0 {
			continue
		}
		n, err := b.fold()
		if folded += n; folded >= vacuumAfter {
			folded = 0
			err = errors.Join(err, b.query(b.ctx, statement{sql: `VACUUM (SKIP_LOCKED) hookonce.tallies, hookonce.turns`}))
		}
		_, usageErr := b.Usage(b.ctx)
		if err = errors.Join(err, usageErr, b.sweep()); err != nil && b.available() == nil {
			b.log.Warn("database housekeeping failed and will be tried again", "error", err)
		}
	}
}

func (b *Backend) fold() (tallies int64, err error) {
	err = b.query(b.ctx, statement{sql: `CALL hookonce.fold(NULL)`, row: into(&tallies)})
	return tallies, err
}

// sweep deletes expired keys, for at most one interval. Each is deleted by a change of its own, which loses to a
// transaction that has written the key meanwhile.
func (b *Backend) sweep() error {
	for start := time.Now(); time.Since(start) < housekeepingInterval; {
		commits, err := b.expired()
		if err != nil || len(commits) == 0 {
			return err
		}
		b.noteActivity(commits)
		stale, _, err := b.send(commits)
		if err != nil || len(commits) < batchWeight || len(stale) > len(commits)/2 {
			return err // most are stale when another node is sweeping
		}
	}
	return nil
}

func (b *Backend) expired() (commits []*commit, err error) {
	now := b.Now()
	err = b.query(b.ctx, statement{
		sql:  `SELECT store, name, version, size FROM hookonce.expired($1, $2)`,
		args: []any{millis(now), batchWeight},
		row: func(rows pgx.Rows) error {
			var storeName, name []byte
			var version, size int64
			err := rows.Scan(&storeName, &name, &version, &size)
			c := newCommit(&store.Change{Now: now, Keys: []kv.Access{{
				Key:    kv.Key{Store: string(storeName), Name: string(name)},
				Stored: kv.Entry{Version: uint64(version)}, Found: true, Written: true, Deleted: true,
			}}})
			c.keys[0].storedSize, c.since, c.hold = int(size), now.UnixNano(), 0
			commits = append(commits, c)
			return err
		},
	})
	return commits, err
}
