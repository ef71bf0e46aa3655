//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/runtime"
)

// shop is six days of orders on four routes. They differ from each other as real ones do, and each follows from its number.
type shop struct {
	orders int
	end    time.Time
}

const (
	shopAge    = 6 * 24 * time.Hour
	firstOrder = 1_000_001
)

var (
	firstNames = strings.Fields("Ada Ben Chloé David Emma Felix Greta Hugo Ines Jonas Kira Liam Mia Noah Olga Paul Rosa Sam Tara Zoë")
	syllables  = strings.Fields("al ber chen dor el fen gar hol in jan kov lin mar nor ol pet ros sen tan ul vik wal yam zel")
	mailHosts  = strings.Fields("example.com example.org example.net mail.example post.example")
	goods      = strings.Fields("candle coaster mug apron teapot blanket notebook vase basket lantern towel planter")
	materials  = strings.Fields("Beeswax Cork Stoneware Linen Copper Wool Paper Glass Willow Brass")
)

func oneOf(random *rand.Rand, words []string) string { return words[random.IntN(len(words))] }

func madeUpName(random *rand.Rand) string {
	name := oneOf(random, syllables) + oneOf(random, syllables) + oneOf(random, syllables)
	return strings.ToUpper(name[:1]) + name[1:]
}

// order is what people would look for in one, and its body of about 2.3 KB.
type order struct {
	number, invoice, email, customer string
	body                             []byte
}

func (s shop) receivedAt(n int) time.Time {
	return s.end.Add(-shopAge / time.Duration(s.orders) * time.Duration(s.orders-n))
}

func (s shop) order(n int) order {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	first, last, at := oneOf(random, firstNames), madeUpName(random), s.receivedAt(n).UTC().Format(time.RFC3339)
	o := order{
		number: fmt.Sprint("#", firstOrder+n), invoice: fmt.Sprintf("INV-2024-%04d", n), customer: first + " " + last,
		email: strings.ToLower(fmt.Sprintf("%.2s.%s%d@%s", first, last, random.IntN(100), oneOf(random, mailHosts))),
	}
	money := func() string { return fmt.Sprintf("%d.%02d", random.IntN(300), random.IntN(100)) }
	o.body = fmt.Appendf(nil, `{"id":%d,"name":%q,"invoice":%q,"token":"%016x%016x","email":%q,"created_at":%q,"updated_at":%[7]q,`+
		`"currency":"EUR","financial_status":"paid","test":false,"note":null,"total_price":%q,"browser_ip":"10.%d.%d.%d",`+
		`"customer":{"id":%d,"name":%q,"phone":"+49%d","tags":"repeat"},`+
		`"shipping_address":{"address1":"%s Street %d","city":%q,"zip":"%05d","country_code":"DE"},"line_items":[`,
		random.Int64N(1e16), o.number, o.invoice, random.Uint64(), random.Uint64(), o.email, at,
		money(), random.IntN(256), random.IntN(256), random.IntN(256), random.Int64N(1e14), o.customer, 15e9+random.Int64N(1e9),
		madeUpName(random), 1+random.IntN(200), madeUpName(random), random.IntN(1e5))
	for range 1 + random.IntN(9) {
		product := random.IntN(5000)
		o.body = fmt.Appendf(o.body, `{"id":%d,"product_id":%d,"sku":"HK-%d","title":"%s %s","quantity":%d,"price":%q,`+
			`"price_set":{"shop_money":{"amount":%[7]q,"currency_code":"EUR"}},"gift_card":false,"grams":%d,"vendor":"Example Goods",`+
			`"properties":[],"tax_lines":[{"title":"VAT","rate":0.19,"price":%q}]},`,
			random.Int64N(1e18), 7e12+7919*product, 1000+product, materials[product%len(materials)], goods[product%len(goods)],
			1+random.IntN(5), money(), 50+product%1900, money())
	}
	o.body = append(o.body[:len(o.body)-1], "]}"...)
	return o
}

// fill stores the orders from one number up to another. One in 500 has failed, and the rest were delivered.
func (s shop) fill(into *store.Store, from, to int) error {
	const batch = 200
	for ; from < to; from += batch {
		err := into.Update(func(tx *store.Tx) error {
			for n := from; n < min(from+batch, to); n++ {
				if err := s.add(into, tx, n); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s shop) add(into *store.Store, tx *store.Tx, n int) error {
	at, body, route := s.receivedAt(n), s.order(n).body, fmt.Sprintf("r%03d", n%4)
	attempt := event.Attempt{Number: 1, At: at, Took: 40 * time.Millisecond, Outcome: event.Delivered, Status: 200, Answer: `{"ok":true}`}
	if n%500 == 499 {
		attempt.Outcome, attempt.Status, attempt.Answer = event.Failed, 422, `{"message":"no such customer"}`
	}
	e := &event.Event{
		ID: into.NewID(at), Route: route, Decision: event.Pending, Method: "POST", ReplyStatus: 200,
		BodySize: len(body), BodyHash: xxhash.Sum64(body),
		Deliveries: []event.Delivery{{
			Destination: config.DefaultDestination, Status: attempt.Outcome, AttemptCount: 1, Attempts: []event.Attempt{attempt},
		}},
	}
	e.Key = kv.Key{Store: runtime.DedupeStore(route), Name: fmt.Sprintf("evt_%016x", e.BodyHash)}
	headers := event.Headers{{Name: "Content-Type", Value: "application/json"}}
	tx.Add(e, &event.Payload{Request: event.Request{Method: "POST", Headers: headers, Body: body}, Reply: event.Reply{Status: 200}})
	return tx.KV.Put(e.Key, kv.Entry{Value: []byte("true"), Owner: e.ID, Expires: tx.KV.Expiry(7 * 24 * time.Hour)})
}
