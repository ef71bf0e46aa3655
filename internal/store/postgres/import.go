package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const (
	// importPage is how many keys or events are read at a time, and importBytes how much of them one commit carries.
	importPage  = batchWeight
	importBytes = 8 << 20

	importUnfinished = "unfinished"
	importFinished   = "finished with "
)

// ErrImported means that the database already holds a finished import of the same source.
var ErrImported = errors.New("this data was migrated already")

// importMark is written before anything else and changed last. Nodes refuse to start between the two, so whatever an
// unfinished import finds in the database is its own.
func importMark() kv.Key { return kv.Key{Store: system.Migration, Name: "state"} }

// Import is the copying of another backend's data into PostgreSQL.
type Import struct {
	Source   store.Reader // must not change meanwhile
	Extra    []kv.Access  // writes of keys that the source keeps outside its stores
	Progress func(copied Copied)
}

// Copied counts what an import has written, apart from the search index.
type Copied struct{ Keys, Events int64 }

type importer struct {
	Import
	target *Backend
	mark   kv.Access // read by every commit, so that an import which another has replaced stops
	copied Copied

	counts   map[string]event.Counts // the source's
	finished string                  // the last mark, which tells this source from others and from itself after more use
}

func (b *Backend) checkImported() error {
	mark, _, err := b.Entry(importMark())
	if string(mark.Value) == importUnfinished {
		return fmt.Errorf("database %s holds an unfinished migration; run `hookonce migrate` to its end first", b.core.name())
	}
	return err
}

// Into copies every live key and every event, unchanged, into a database that no node has used. It starts afresh where
// an earlier import was interrupted.
func (i Import) Into(ctx context.Context, options Options) (Copied, error) {
	options.MaxSize = 0
	target, err := open(ctx, options)
	if err != nil {
		return Copied{}, err
	}
	defer target.Close()
	m := &importer{Import: i, target: target}
	for _, step := range []func(context.Context) error{m.survey, m.claim, m.copyKeys, m.copyEvents, m.finish} {
		if err := step(ctx); errors.Is(err, kv.ErrRestart) {
			return m.copied, errors.New("something else is writing to the database; stop it and migrate again")
		} else if err != nil {
			return m.copied, err
		}
	}
	return m.copied, nil
}

func (m *importer) survey(ctx context.Context) (err error) {
	if m.counts, err = m.Source.Counts(ctx); err != nil {
		return err
	}
	newest, err := m.Source.Events(ctx, store.Filter{Limit: 1})
	if m.finished = fmt.Sprint(importFinished, m.counts); len(newest) > 0 {
		m.finished += newest[0].ID.String()
	}
	return err
}

func (m *importer) claim(ctx context.Context) error {
	if err := m.readMark(); err != nil {
		return err
	}
	usage, err := m.target.Usage(ctx)
	switch state := string(m.mark.Stored.Value); {
	case err != nil:
		return err
	case state == m.finished:
		return ErrImported
	case state != importUnfinished && usage.Live > 0:
		return fmt.Errorf("database %s is already in use by hookonce, and migrating would overwrite it; give an empty database",
			m.target.core.name())
	}
	if err := errors.Join(m.setMark(importUnfinished), m.target.RaiseFormat(store.NewestFormat)); err != nil {
		return err
	}
	if usage.Live == 0 {
		return nil
	}
	// One statement, so the mark is never missing. The other keys go row by row, which takes as long as copying them.
	return m.target.queries.read(ctx, statement{size: int(usage.Live), sql: `DO $$ BEGIN
		TRUNCATE hookonce.events, hookonce.payloads, hookonce.queue, hookonce.tallies, hookonce.totals, hookonce.history,
			hookonce.blocks;
		DELETE FROM hookonce.keys WHERE store <> '$migration';
		INSERT INTO hookonce.totals (n, bytes, class, name)
		SELECT 1, 2 * length(store || head) + length(value), 0, store FROM hookonce.keys;
	END $$`})
}

func (m *importer) readMark() (err error) {
	m.mark = kv.Access{Key: importMark()}
	m.mark.Stored, m.mark.Found, err = m.target.Entry(m.mark.Key)
	return err
}

func (m *importer) setMark(state string) error {
	write := m.mark
	write.Written, write.Entry = true, kv.Entry{Value: []byte(state)}
	if _, err := m.target.Commit(&store.Change{Now: m.target.Now(), Keys: []kv.Access{write}}); err != nil {
		return err
	}
	return m.readMark()
}

// copy commits the changes that fill emits, each while the next is being read.
func (m *importer) copy(ctx context.Context, fill func(ctx context.Context, add adder) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1)
	var change store.Change
	var size int
	flush := func() {
		full := change
		change, size = store.Change{}, 0
		group.Go(func() error { return m.commit(&full) })
	}
	err := fill(ctx, func(part store.Change, partSize int) error {
		change.Keys, change.Events = append(change.Keys, part.Keys...), append(change.Events, part.Events...)
		if size += partSize; size >= importBytes || len(change.Keys)+len(change.Events) >= importPage {
			flush()
		}
		return context.Cause(ctx)
	})
	if err == nil {
		flush()
	}
	if failed := group.Wait(); failed != nil {
		return failed
	}
	return err
}

// adder takes keys or events to copy, and their size.
type adder func(part store.Change, size int) error

func (m *importer) commit(change *store.Change) error {
	keys := 0
	for _, write := range change.Keys {
		if !system.IsSearch(write.Key.Store) {
			keys++
		}
	}
	change.Now, change.Keys = m.target.Now(), append(change.Keys, m.mark)
	if _, err := m.target.Commit(change); err != nil {
		return err
	}
	m.copied.Keys += int64(keys)
	m.copied.Events += int64(len(change.Events))
	if m.Progress != nil {
		m.Progress(m.copied)
	}
	return nil
}

func (m *importer) copyKeys(ctx context.Context) error {
	stores, err := m.Source.Stores(ctx)
	if err != nil {
		return err
	}
	return m.copy(ctx, func(_ context.Context, add adder) error {
		for _, s := range stores {
			if err := m.readStore(s.Store, m.Source.Now(), add); err != nil {
				return err
			}
		}
		return add(store.Change{Keys: m.Extra}, 0)
	})
}

func (m *importer) readStore(name string, now time.Time, add adder) error {
	for page := (kv.Range{Store: name, Limit: importPage}); ; {
		items, err := m.Source.Entries(page, now)
		if err != nil || len(items) == 0 {
			return err
		}
		for _, item := range items {
			write := kv.Access{Key: kv.Key{Store: name, Name: item.Name}, Written: true, Entry: item.Entry}
			if err := add(store.Change{Keys: []kv.Access{write}}, len(item.Value)); err != nil {
				return err
			}
			page.After = item.Name
		}
	}
}

func (m *importer) copyEvents(ctx context.Context) error {
	return m.copy(ctx, func(ctx context.Context, add adder) error {
		for page := (store.Filter{Oldest: true, Limit: importPage}); ; {
			events, err := m.Source.Events(ctx, page)
			if err != nil || len(events) == 0 {
				return err
			}
			for _, e := range events {
				if err := m.readEvent(e, add); err != nil {
					return err
				}
			}
			page = page.Past(events[len(events)-1].ID)
		}
	})
}

func (m *importer) readEvent(e *event.Event, add adder) error {
	payload, err := m.Source.Payload(e.ID)
	if err != nil {
		return fmt.Errorf("reading event %s: %w", e.ID, err)
	}
	added := store.EventChange{ID: e.ID, Event: e, Payload: payload, Added: true}
	return add(store.Change{Events: []store.EventChange{added}}, len(payload.Request.Body)+len(payload.Outgoing().Body))
}

// finish checks the counts before it lets nodes start.
func (m *importer) finish(ctx context.Context) error {
	got, err := m.target.Counts(ctx)
	if err != nil {
		return err
	}
	if !maps.Equal(m.counts, got) {
		return fmt.Errorf("the database holds %v events and the source %v; check the source with `hookonce verify`", got, m.counts)
	}
	return m.setMark(m.finished)
}
