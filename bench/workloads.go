//go:build unix

package main

import (
	"cmp"
	"fmt"
	"sync"
)

// workload is what is sent and how hookonce is set up for it. The zero value is the default.
type workload struct {
	name        string
	connections int
	repeats     float64 // the share of requests that repeat the one before
	bodySize    int
	body        string // in place of an invoice of that size
	encoding    encoding
	function    string // a file in functions/, or a built-in
	routes      int
	deliver     bool
	tls         bool
	sync        bool
	logInfo     bool
	large       bool // start from five million keys and a million events
}

func (w workload) withDefaults() workload {
	w.connections, w.bodySize, w.routes = cmp.Or(w.connections, 64), cmp.Or(w.bodySize, 2500), cmp.Or(w.routes, 1)
	w.function = cmp.Or(w.function, "has-then-set.js")
	return w
}

func (b *bench) againstPeer() error {
	written, err := everyday(b.assets)
	if err != nil {
		return err
	}
	printHead := sync.OnceFunc(func() { fmt.Println("| Work | hookonce | p99 | Peer | p99 | Ratio |\n|---|--:|--:|--:|--:|--:|") })
	for _, w := range append([]workload{
		{name: "default"},
		{name: "256 connections", connections: 256},
		{name: "1 connection", connections: 1},
		{name: "half are duplicates", repeats: 0.5},
		{name: "incr", function: "counter.js"},
		{name: "several senders", function: "several-senders.js"},
		{name: "r.dedupe", function: "dedupe.js"},
		{name: "Lua", function: "has-then-set.lua"},
		{name: "200 B bodies", bodySize: 200},
		{name: "7 KB bodies", bodySize: 7000},
		{name: "28 KB bodies", bodySize: 28000},
		{name: "first line, 2.5 KB", function: "first-line.js"},
		{name: "first line, 28 KB", function: "first-line.js", bodySize: 28000},
		{name: "sum of the lines, 2.5 KB", function: "sum-lines.js"},
		{name: "sum of the lines, 28 KB", function: "sum-lines.js", bodySize: 28000},
		{name: "change two fields, 2.5 KB", function: "change-fields.js"},
		{name: "change two fields, 28 KB", function: "change-fields.js", bodySize: 28000},
		{name: "delivering too", deliver: true},
	}, written...) {
		if !b.only.MatchString(w.name) {
			continue
		}
		c, err := b.compare(func() (result, error) { return b.hookonce(w) }, func() (result, error) { return b.peer(w) })
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		printHead()
		fmt.Printf("| %s | %.0f/s | %.1f ms | %.0f/s | %.1f ms | %.2f |\n", w.name, c.first.rate, c.first.p99, c.second.rate, c.second.p99, c.ratio)
	}
	return nil
}

func (b *bench) againstDefault() error {
	printHead := sync.OnceFunc(func() { fmt.Println("\n| Work | Rate | p99 | Peak heap | Of the default |\n|---|--:|--:|--:|--:|") })
	for _, w := range []workload{
		{name: "large store", large: true},
		{name: "stripe", function: "stripe", encoding: signedJSON},
		{name: "log at info", logInfo: true},
		{name: "100 routes", routes: 100},
		{name: "one hot key", function: "hot-key.js"},
		{name: "keys swept after 1 s", function: "short-ttl.js"},
		{name: "debounce", function: "debounce.js"},
		{name: "debounce, half supersede", function: "debounce.js", repeats: 0.5},
		{name: "TypeScript", function: "typed.ts"},
		{name: "form", function: "form.js", encoding: form},
		{name: "multipart", function: "form.js", encoding: multipartForm},
		{name: "gzip", function: "header.js", encoding: gzippedJSON},
		{name: "delivering over TLS", deliver: true, tls: true},
		{name: "sync mode", function: "dedupe.js", deliver: true, sync: true},
	} {
		if !b.only.MatchString(w.name) {
			continue
		}
		c, err := b.compare(func() (result, error) { return b.hookonce(w) }, func() (result, error) { return b.hookonce(workload{}) })
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		printHead()
		fmt.Printf("| %s | %.0f/s | %.1f ms | %.0f MiB | %.0f%% |\n", w.name, c.first.rate, c.first.p99, c.first.heap, 100*c.ratio)
	}
	return nil
}
