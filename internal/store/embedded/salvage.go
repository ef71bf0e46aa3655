package embedded

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/journal"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/kv/boltkv"
	"github.com/hookonce/hookonce/kv/runs"
)

// Salvaged is what Salvage could and could not copy.
type Salvaged struct {
	Events       int64 `json:"events"`
	Keys         int64 `json:"keys"`
	LostPayloads int64 `json:"lost_payloads"` // of events that are copied as erased
	IndexGaps    int   `json:"index_gaps"`    // places that could not be read
	JournalGaps  int   `json:"journal_gaps"`
}

// Salvage copies all that can be read of a damaged folder into a new one, and changes nothing in the old.
//
// The index is true at its journal position, and the records after that bring it up to date. Where it has gaps, the older
// records that are left go in first, so something may come back that was since dropped, or in an earlier state.
func Salvage(ctx context.Context, from, into Options, amend Amend, progress Progress) (Salvaged, error) {
	from.setDefaults()
	if !from.has(indexFile) && !from.has(journalName) {
		return Salvaged{}, notDataFolder(from.Dir)
	}
	lock, err := lockFolder(&from)
	if err != nil {
		return Salvaged{}, err
	}
	defer lock.Close()
	s := &salvager{ctx: ctx, from: &from, progress: progress, rows: map[event.ID]row{}}
	if s.files, err = journal.List(from.journalOptions()); err != nil {
		return Salvaged{}, err
	}
	if err := s.openIndex(); err != nil {
		return Salvaged{}, err
	}
	if s.index != nil {
		defer s.index.Close()
	}
	err = install(into, amend, func(stage *Options) error { return withStore(*stage, s.copyInto) })
	return s.Salvaged, err
}

type salvager struct {
	Salvaged
	ctx      context.Context
	from     *Options
	progress Progress
	files    []journal.Segment
	index    *bbolt.DB        // nil when it cannot be opened
	mark     journal.Position // that the index is true at; zero when unknown
	into     *store.Store
	rows     map[event.ID]row
	keys     []keyWrite // not yet committed
}

type keyWrite struct {
	key   kv.Key
	entry []byte // nil: deleted
}

func (s *salvager) openIndex() error {
	db, err := openBolt(s.from.indexPath(), s.from, true)
	if errors.Is(err, os.ErrPermission) {
		return err
	} else if err != nil {
		s.IndexGaps++
		return nil // the journal alone will have to do
	}
	if err := guard(func() error { return db.View(checkFormat) }); errors.Is(err, errNewer) {
		return errors.Join(explainRefusal(s.from.Dir, err), db.Close())
	}
	s.index = db
	s.readIndex(func(tx *bbolt.Tx) error {
		_, mark, err := storedTotals(tx)
		s.mark = journal.Position{Segment: mark.Batch.Segment, Offset: mark.Next}
		return err
	})
	s.eachIndexed(func(kv.Key, []byte) {}, func(event.ID, row) {}) // finds out whether it has gaps
	return nil
}

func (s *salvager) readIndex(read func(tx *bbolt.Tx) error) {
	if s.index != nil && guard(func() error { return s.index.View(read) }) != nil {
		s.IndexGaps++
	}
}

// eachIndexed visits the keys and rows that pass their checksums, and counts the gaps between them.
func (s *salvager) eachIndexed(visitKey func(kv.Key, []byte), visitRow func(event.ID, row)) {
	s.readIndex(func(tx *bbolt.Tx) error {
		s.IndexGaps += walkTable(eventsTable(tx), func(key, stored []byte) error {
			r, err := unsealRow(key, stored)
			if r != nil {
				visitRow(event.ID(key), r)
			}
			return err
		})
		return nil
	})
	s.readIndex(func(tx *bbolt.Tx) error {
		stores := boltkv.Stores(tx)
		gaps := walkAround(stores, func(name, _ []byte) error {
			storeName := string(name)
			s.IndexGaps += walkTable(runs.Table{Bucket: stores.Bucket(name)}, func(key, stored []byte) error {
				entry, err := boltkv.Unseal(key, stored)
				if err == nil {
					visitKey(kv.Key{Store: storeName, Name: string(key)}, entry)
				}
				return err
			})
			return nil
		})
		s.IndexGaps += gaps
		return nil
	})
}

func (s *salvager) copyInto(into *store.Store) (err error) {
	s.into = into
	if s.IndexGaps > 0 {
		if err := s.replay(func(at journal.Position) bool { return !s.mark.Before(at) }); err != nil {
			return err
		}
	}
	gaps := s.IndexGaps
	s.eachIndexed(func(key kv.Key, entry []byte) {
		if err == nil {
			err = s.writeKey(key, entry)
		}
	}, func(id event.ID, r row) { s.rows[id] = bytes.Clone(r) })
	if s.IndexGaps = gaps; err != nil {
		return err
	}
	s.JournalGaps = 0
	if err := s.replay(s.mark.Before); err != nil {
		return err
	}
	if err := errors.Join(s.commitKeys(), s.copyEvents()); err != nil {
		return err
	}
	stores, err := into.Stores(s.ctx)
	for _, count := range stores {
		s.Keys += count.Keys
	}
	return err
}

// replay applies the readable records at the chosen positions.
func (s *salvager) replay(chosen func(journal.Position) bool) error {
	for i, file := range s.files {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		s.progress(int64(i), int64(2*len(s.files)))
		if i > 0 && file.Number > s.mark.Segment && s.mark.Segment > 0 && file.Number != s.files[i-1].Number+1 {
			s.JournalGaps++
		}
		var failure error
		data, _ := os.ReadFile(journal.SegmentPath(s.from.path(journalName), file.Number)) // what was read counts
		gaps, err := journal.Salvage(data, file.Number, func(record []byte, at journal.Position) error {
			if !chosen(at) {
				return nil
			}
			err := eachOperation(record, len(record), at, func(op operation, payload blobRef) error {
				failure = s.apply(op, payload)
				return failure
			})
			if err != nil {
				s.JournalGaps++
			}
			return failure
		})
		if s.JournalGaps += gaps; failure != nil {
			return failure
		} else if err != nil {
			s.JournalGaps++
		}
	}
	return nil
}

func (s *salvager) apply(op operation, payload blobRef) error {
	old := s.rows[op.id]
	switch op.kind {
	case opKey:
		return s.writeKey(op.key, op.value)
	case opDrop:
		delete(s.rows, op.id)
	case opEvent:
		latest := row(bytes.Clone(op.value))
		if op.size == 0 && old != nil {
			payload = old.payload()
		}
		latest.setPayload(payload)
		s.rows[op.id] = latest
	default:
	}
	return nil
}

func (s *salvager) writeKey(key kv.Key, entry []byte) error {
	const batch = 500
	if system.IsSearch(key.Store) { // it need not fit the events that are saved
		return nil
	}
	key = kv.Key{Store: strings.Clone(key.Store), Name: strings.Clone(key.Name)}
	if s.keys = append(s.keys, keyWrite{key, bytes.Clone(entry)}); len(s.keys) < batch {
		return nil
	}
	return s.commitKeys()
}

func (s *salvager) commitKeys() error {
	_, err := s.into.Submit(func(tx *store.Tx) error {
		for _, w := range s.keys {
			entry, err := boltkv.Decode(w.entry)
			if w.entry == nil || err != nil || !entry.LiveAt(tx.Now()) {
				_, err = tx.KV.Delete(w.key)
			} else {
				err = tx.KV.Put(w.key, entry)
			}
			if err != nil && !errors.Is(err, kv.ErrInvalid) {
				return err
			}
		}
		return nil
	})
	s.keys = s.keys[:0]
	return errors.Join(err, s.ctx.Err())
}

func (s *salvager) copyEvents() error {
	const maxUnsynced = 8 << 20
	ids, unsynced := slices.SortedFunc(maps.Keys(s.rows), event.ID.Compare), 0
	for i, id := range ids {
		e, err := s.rows[id].event(id)
		if err != nil {
			s.IndexGaps++
			continue
		}
		payload := s.readPayload(s.rows[id].payload())
		if payload == nil {
			s.LostPayloads++
			payload, e.Erased = &event.Payload{Request: event.Request{Method: e.Method}}, true
			e.Record(event.Action{At: s.into.Now(), Name: event.ActionErase, By: "salvage", Note: "the payload could not be read"})
		}
		receipt, err := s.into.Submit(func(tx *store.Tx) error { tx.Add(e, payload); return nil })
		if unsynced += int(s.rows[id].payload().size); err == nil && unsynced > maxUnsynced {
			s.progress(int64(len(ids)+i), int64(2*len(ids)))
			unsynced, err = 0, errors.Join(receipt.Wait(), s.ctx.Err())
		}
		if err != nil {
			return err
		}
		s.Events++
	}
	return nil
}

func (s *salvager) readPayload(ref blobRef) *event.Payload {
	file, err := os.Open(journal.SegmentPath(s.from.path(journalName), ref.at.Segment))
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, ref.size)
	if _, err := file.ReadAt(data, int64(ref.at.Offset)); err != nil || ref.size == 0 || !ref.matches(data) {
		return nil
	}
	if payload, err := event.DecodePayload(data); err == nil {
		return payload
	}
	return nil
}
