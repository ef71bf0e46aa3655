package retention

import (
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv"
)

// Dropped says how far retention has come in one route: when the newest dropped event of each kind was received.
type Dropped struct {
	History time.Time // of all but the next kind
	Refused time.Time // of those that did not pass the route's check, which go early
	Passed  time.Time // for which event.Passed holds
}

func (d *Dropped) fields(c *wire.Codec) {
	c.Time(&d.History)
	c.Time(&d.Refused)
	c.Time(&d.Passed)
}

func decodeDropped(value []byte) (d Dropped, err error) {
	c := wire.Reader(value)
	d.fields(&c)
	return d, c.Err()
}

func (d *Dropped) add(e *event.Event) {
	advance := func(mark *time.Time) {
		if at := e.ReceivedAt(); at.After(*mark) {
			*mark = at
		}
	}
	if e.Unchecked || e.Class() == event.Unauthorized {
		advance(&d.Refused)
		return
	}
	if advance(&d.History); e.Passed() {
		advance(&d.Passed)
	}
}

// DroppedByRoute returns what has been dropped of each route that has lost any event.
func DroppedByRoute(s *store.Store) (map[string]Dropped, error) {
	entries, err := s.AllEntries(system.Dropped)
	if err != nil {
		return nil, err
	}
	routes := make(map[string]Dropped, len(entries))
	for route, entry := range entries {
		if routes[route], err = decodeDropped(entry.Value); err != nil {
			return nil, err
		}
	}
	return routes, nil
}

// drop removes an event, and records that in the same transaction, so that nothing takes the gap for silence.
func drop(tx *store.Tx, e *event.Event) error {
	key := kv.Key{Store: system.Dropped, Name: e.Route}
	entry, _, err := tx.KV.Get(key)
	if err != nil {
		return err
	}
	dropped, err := decodeDropped(entry.Value)
	if err != nil {
		return err
	}
	dropped.add(e)
	c := wire.Writer(nil)
	dropped.fields(&c)
	tx.Drop(e)
	return tx.KV.Put(key, kv.Entry{Value: c.Output()})
}
