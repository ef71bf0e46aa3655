//go:build unix

package main

import (
	"fmt"
	"hash/crc64"
	"os"
	"time"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

// rarePerson placed one order in a thousand.
const rarePerson = "person7@example.com"

// fillHistory makes a folder, unless it is there, with a day of delivered orders of about 1 KB. One in ten is a duplicate.
func fillHistory(dir string, events int) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	start, hashes := time.Now().Add(-24*time.Hour), crc64.MakeTable(crc64.ISO)
	lines := invoice("0", 1000)
	var original event.ID
	err := fillStore(dir+".part", events, func(s *store.Store, tx *store.Tx, i int) error {
		number := i - i%10/9
		body := fmt.Appendf(nil, `{"id":"evt_%d","number":%[1]d,"email":"person%d@example.com","invoice":%s}`, number, number%1000, lines)
		e := &event.Event{
			ID: s.NewID(start.Add(24 * time.Hour / time.Duration(events) * time.Duration(i))), Route: "orders", Method: "POST", ReplyStatus: 200,
			BodySize: len(body), BodyHash: crc64.Checksum(body, hashes), Key: kv.Key{Store: "dedupe:orders", Name: fmt.Sprint("evt_", number)},
		}
		if number != i {
			e.Decision, e.Reason, e.Original = event.Rejected, event.ReasonDuplicate, original
			addEvent(tx, e, body)
			return nil
		}
		original, e.Decision = e.ID, event.Pending
		e.Deliveries = []event.Delivery{{Destination: config.DefaultDestination, Status: event.Delivered, AttemptCount: 1,
			Attempts: []event.Attempt{{Number: 1, At: e.ReceivedAt(), Status: 200, Outcome: event.Delivered}}}}
		addEvent(tx, e, body)
		return claim(tx, e)
	})
	if err != nil {
		return err
	}
	return os.Rename(dir+".part", dir)
}
