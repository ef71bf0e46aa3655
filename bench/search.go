//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/admin/client"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
	"github.com/hookonce/hookonce/internal/store/postgres"
)

const absentWord = "Nowhere"

// search times the building of the index of words, and what people look for. A store that is kept has its index the next time.
func (b *bench) search() error {
	for _, size := range []struct {
		name   string
		orders int
	}{{"search small", 100_000}, {"search large", 1_000_000}} {
		if !b.only.MatchString(size.name) {
			continue
		}
		fmt.Printf("\n| Search of %d orders | Result |\n|---|--:|\n", size.orders)
		if err := b.searchShop(shop{size.orders, time.Now().Add(-time.Minute)}); err != nil || b.database != "" {
			return err // a database holds one size
		}
	}
	return nil
}

func (b *bench) searchShop(s shop) error {
	n, err := b.prepare(workload{}.withDefaults())
	if err != nil {
		return err
	}
	defer n.close()
	setting, err := b.stock(s)
	if err != nil {
		return err
	}
	file := filepath.Join(n.dir, "hookonce.yaml")
	text, err := os.ReadFile(file)
	if err = errors.Join(err, os.WriteFile(file, bytes.Replace(text, []byte("data: ./data"), []byte(setting), 1), 0o600)); err != nil {
		return err
	}
	if err := n.start(); err != nil {
		return err
	}
	if err := n.timeIndexing(); err != nil {
		return err
	}
	return n.timeSearches(s.order(s.orders / 2))
}

// stock stores the orders that are missing, and returns the setting that names the store.
func (b *bench) stock(s shop) (setting string, err error) {
	var backend store.Backend
	if dir := filepath.Join(cmp.Or(b.keep, b.scratch), fmt.Sprint("orders-", s.orders)); b.database == "" {
		setting = "data: " + dir
		backend, err = embedded.Open(embedded.Options{Dir: dir})
	} else {
		setting = "database: " + b.database
		backend, err = postgres.Open(context.Background(), postgres.Options{URL: b.database})
	}
	if err != nil {
		return "", err
	}
	counts, err := backend.Counts(context.Background())
	stored := 0
	for _, route := range counts {
		for _, n := range route {
			stored += int(n)
		}
	}
	if err == nil {
		err = s.fill(store.New(backend), stored, s.orders)
	}
	return setting, errors.Join(err, backend.Close())
}

func (n *node) firstPage(text string) (api.Events, error) {
	return client.Get[api.Events](context.Background(), n.api, client.With(client.Path("events"), "search", text))
}

// awaitIndex ends when one call gets through all whole words.
func (n *node) awaitIndex() error {
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Second) {
		if page, err := n.firstPage(absentWord); err != nil || page.InsideWords {
			return err
		}
	}
	return context.DeadlineExceeded
}

func (n *node) timeIndexing() error {
	const live = "hookonce_storage_live_bytes"
	before := n.mebibytes(live)
	took, err := timed(n.awaitIndex)
	report("from the start until the index has caught up", took)
	fmt.Printf("| peak heap meanwhile | %.0f MiB |\n", n.peakHeap())
	fmt.Printf("| index, beside %.0f MiB of events and keys | %.0f MiB |\n", before, n.mebibytes(live)-before)
	return err
}

// timeSearches reports the slowest of three calls each.
func (n *node) timeSearches(o order) error {
	for _, c := range []struct {
		what, text string
		found      bool
	}{
		{"an order's number", o.number[1:], true}, {"the same with #", o.number, true}, {"an invoice", o.invoice, true},
		{"an address", o.email, true}, {"a name", o.customer, true}, {"a word in every event", "paid", true},
		{"a word in none", absentWord, false}, {"a name in none", "José Müller", false},
	} {
		var slowest time.Duration
		var page api.Events
		for range 3 {
			took, err := timed(func() (err error) { page, err = n.firstPage(c.text); return err })
			if slowest = max(slowest, took); err != nil {
				return err
			}
		}
		if c.found != (len(page.Items) > 0) || len(page.Items) < 50 && !page.InsideWords {
			return fmt.Errorf("the first page for %q has %d events and ends at %q", c.text, len(page.Items), page.Next)
		}
		report(fmt.Sprintf("%s, `%s`: %d found", c.what, c.text, len(page.Items)), slowest)
	}
	return n.timeCommands("the command", "events list --whole-word "+o.email)
}
