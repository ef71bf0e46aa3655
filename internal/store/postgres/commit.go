package postgres

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

// durable is the receipt of every commit: PostgreSQL shows a write only once it is on disk.
type durable struct{}

func (durable) Wait() error { return nil }

// Commit applies the change, or returns kv.ErrRestart if anything that it read has changed or expired since.
func (b *Backend) Commit(change *store.Change) (store.Receipt, error) {
	if b.full.Load() && slices.ContainsFunc(change.Events, store.EventChange.NeedsRoom) {
		return nil, store.ErrFull
	}
	c := newCommit(change)
	now := b.Now()
	if !change.Deadline.IsZero() {
		c.until = min(c.until, millis(now.Add(time.Until(change.Deadline))))
	}
	waited := b.waitlist.join(c, now)
	if !c.writes && !c.fence && len(c.uses) <= 1 && waited == 0 {
		return durable{}, b.available() // one read is true of the moment when it was made
	}
	lane := b.commits
	if c.weight >= batchWeight {
		lane = b.largeCommits
	}
	err := lane.do(c)
	if errors.Is(err, errBehind) {
		sleep(b.ctx, min(waited/8, retryPause))
	}
	if errors.Is(err, kv.ErrRestart) {
		b.waitlist.keep(c)
		return nil, kv.ErrRestart
	}
	if waited > 0 {
		b.waitlist.leave(c)
	}
	return durable{}, err
}

// runCommits commits a batch and tells each of its changes the outcome.
func (b *Backend) runCommits(commits []*commit) {
	stale, behind, err := b.send(commits)
	b.noteActivity(commits)
	if isOwnFault(err) && len(commits) > 1 {
		for i := range commits {
			b.runCommits(commits[i : i+1])
		}
		return
	}
	if err = unavailable(err); err != nil && !isOwnFault(err) {
		b.refusal.Store(&refusal{err, time.Now()})
		b.disown()
	}
	for i, c := range commits {
		switch number := int32(i + 1); {
		case err == nil && slices.Contains(behind, number):
			c.done <- errBehind
		case err == nil && slices.Contains(stale, number):
			c.done <- kv.ErrRestart
		default:
			if err == nil && c.writes {
				b.refusal.Store(nil)
			}
			c.done <- err
		}
	}
}

func (b *Backend) noteActivity(commits []*commit) {
	if slices.ContainsFunc(commits, func(c *commit) bool { return c.writes && len(c.events)+len(c.reads) > 0 }) {
		b.feed.eventsAt.mark()
	}
	ofUser := func(key keyRow) bool { return key.op != opRead && !kv.IsSystem(key.Store) }
	if slices.ContainsFunc(commits, func(c *commit) bool { return slices.ContainsFunc(c.keys, ofUser) }) {
		b.keysAt.mark()
	}
}

// isOwnFault reports whether the server refused a batch for something in it, which may be in only one of its changes.
func isOwnFault(err error) bool {
	const badData, brokenConstraint, pastLimit, outOfLocks = "22", "23", "54", "53200"
	code := sqlState(err)
	return slices.ContainsFunc([]string{badData, brokenConstraint, pastLimit, outOfLocks}, func(class string) bool {
		return strings.HasPrefix(code, class)
	})
}

// send runs a batch, and sends it again when the answer is lost: the database then answers from the batch's receipt
// if it has one. It will not start on a batch after the deadline, so one that was given up cannot land much later.
func (b *Backend) send(commits []*commit) (stale, behind []int32, err error) {
	batch := newBatch(b.node.Load(), commits)
	defer batch.release()
	window := timeoutFor(batch.size) + callTimeout
	start, deadline := time.Now(), millis(b.Now().Add(window))
	for again := false; ; again = true {
		s := batch.statement(deadline, again)
		s.row = into(&stale, &behind)
		if _, err = b.core.run(b.ctx, s); err == nil || !isDisconnect(err) {
			return stale, behind, err
		}
		if again && (time.Since(start) > window-retryPause || !sleep(b.ctx, retryPause)) {
			return nil, nil, err
		}
	}
}
