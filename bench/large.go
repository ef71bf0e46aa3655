//go:build unix

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
	"github.com/hookonce/hookonce/kv"
)

const (
	largeEvents  = 1_000_000
	keysPerEvent = 5
	// rareKey belongs to one event in the middle of the large store.
	rareKey = "event:evt_order1042"
)

// copyLargeStore gives a run its own copy of a store with a million waiting events and five million keys.
func (b *bench) copyLargeStore(to string) error {
	if b.large == "" {
		dir := filepath.Join(b.scratch, "large")
		if err := fillLargeStore(dir); err != nil {
			return err
		}
		b.large = dir
	}
	defer syscall.Sync()
	return os.CopyFS(to, os.DirFS(b.large))
}

func fillLargeStore(dir string) error {
	backend, err := embedded.Open(embedded.Options{Dir: dir, Manual: true})
	if err != nil {
		return err
	}
	s := store.New(backend)
	const batch = 200
	for done := 0; done < largeEvents && err == nil; done += batch {
		err = s.Update(func(tx *store.Tx) error {
			for i := range batch {
				if err := addWaitingEvent(s, tx, done+i == largeEvents/2); err != nil {
					return err
				}
			}
			return nil
		})
		if err == nil && done%50_000 == 0 {
			err = backend.Checkpoint()
		}
	}
	return errors.Join(err, s.Close())
}

var sampleBody = []byte(invoice("0000000000000000", 2500))

func addWaitingEvent(s *store.Store, tx *store.Tx, rare bool) error {
	e := &event.Event{
		ID: s.NewID(tx.Now()), Route: "r000", Decision: event.Pending, Method: "POST", ReplyStatus: 200,
		BodySize: len(sampleBody), BodyHash: rand.Uint64(),
		Deliveries: []event.Delivery{{Destination: config.DefaultDestination, Status: event.Pending, Queued: true}},
	}
	for i := range keysPerEvent {
		e.Key = kv.Key{Store: "seen", Name: fmt.Sprintf("event:evt_%08x%08x", rand.Int32(), rand.Int32())}
		if rare && i == keysPerEvent-1 {
			e.Key.Name = rareKey
		}
		if err := tx.KV.Put(e.Key, kv.Entry{Value: []byte("true"), Owner: e.ID, Expires: tx.KV.Expiry(7 * 24 * time.Hour)}); err != nil {
			return err
		}
	}
	headers := event.Headers{{Name: "Content-Type", Value: "application/json"}}
	tx.Add(e, &event.Payload{Request: event.Request{Method: "POST", Headers: headers, Body: sampleBody}, Reply: event.Reply{Status: 200}})
	return nil
}
