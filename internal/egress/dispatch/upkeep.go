package dispatch

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/lease"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const (
	upkeepEvery = time.Second
	// connectorsPrefix starts the name of the lease in which a node lists the connectors that it can use.
	connectorsPrefix = "connectors/"
	announceEvery    = lease.TTL / 3
)

// upkeep is the work that no single queue does.
type upkeep struct {
	*Service
	key         kv.Key
	connectors  []string // that this node can use
	announcedAt time.Time
	tidied      *routing.Table // the overrides have been held against this,
	tidiedStamp uint64         // when they had this stamp
}

func (s *Service) keepUp(ctx context.Context) {
	u := upkeep{Service: s, key: kv.Key{Store: system.Leases, Name: connectorsPrefix + rand.Text()}}
	defer u.announce(nil)
	for ctx.Err() == nil {
		table := s.options.Routes.Load()
		var connectors []string
		for _, connector := range table.Config.Connectors {
			if s.connector(connector.Name) != nil {
				connectors = append(connectors, connector.Name)
			}
		}
		if !slices.Equal(connectors, u.connectors) {
			s.agenda.Mark(store.Anything)
		}
		u.announce(connectors)
		if stamp := s.store.Stamp(system.Controls); (table != u.tidied || stamp != u.tidiedStamp) && u.dropOverrides(table) {
			u.tidied, u.tidiedStamp = table, stamp
		}
		select {
		case <-ctx.Done():
		case <-s.reloaded:
		case <-time.After(upkeepEvery):
		}
	}
}

// announce tells the other nodes which connectors this one can use. What fails is repeated, or expires.
func (u *upkeep) announce(connectors []string) {
	changed := !slices.Equal(connectors, u.connectors)
	if u.connectors = connectors; !u.store.Shared() || !changed && (len(connectors) == 0 || time.Since(u.announcedAt) < announceEvery) {
		return
	}
	u.announcedAt = time.Now()
	_ = u.store.Update(func(tx *store.Tx) error {
		if len(connectors) == 0 {
			_, err := tx.KV.Delete(u.key)
			return err
		}
		return tx.KV.Put(u.key, kv.Entry{Value: []byte(strings.Join(connectors, "\n")), Expires: tx.KV.Expiry(lease.TTL)})
	})
}

// dropOverrides forgets each pause or resume that the setting has overtaken, lest it count again when the setting changes back.
// That waits until every node has the setting, and reports whether it is done.
func (u *upkeep) dropOverrides(table *routing.Table) (done bool) {
	controls, err := u.store.Mirror(system.Controls)
	if err != nil {
		return false
	}
	for path, entry := range controls {
		var c control
		route, name, _ := strings.Cut(path, "/")
		queue := store.Queue{Route: route, Destination: name}
		destination := destinationOf(table, queue)
		if destination == nil || decode(entry, c.fields) != nil || !c.redundant(destination) {
			continue
		}
		if !u.nodesAgree() || u.dropOverride(queue, destination) != nil {
			return false
		}
	}
	return true
}
