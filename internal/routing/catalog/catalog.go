// Package catalog keeps routes in the store, with their versions, and joins them with the file's into the table in force.
package catalog

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const listPage = 200

// Options are what a Catalog works with.
type Options struct {
	Store *store.Store
	File  *routing.Table // the configuration with the file's routes alone
	// Apply puts a table in force. Calls come one at a time.
	Apply func(*routing.Table)
	Log   *slog.Logger
}

// Catalog is safe for concurrent use.
type Catalog struct {
	options Options
	store   *store.Store
	file    routing.Live
	whole   routing.Live

	hurry    chan struct{}                 // asks Follow to look now
	nextLook atomic.Pointer[chan struct{}] // closed after a look that has not begun yet

	mu     sync.Mutex
	seen   uint64 // the number of the last change that routes holds
	routes map[string]compiled
}

type compiled struct {
	version *Version
	route   *routing.Route
}

// Open compiles the stored routes and applies the first table.
func Open(options Options) (*Catalog, error) {
	c := &Catalog{options: options, store: options.Store, routes: map[string]compiled{}, hurry: make(chan struct{}, 1)}
	c.nextLook.Store(new(make(chan struct{})))
	c.file.Store(options.File)
	if err := c.Sync(); err != nil {
		return nil, fmt.Errorf("cannot read the stored routes: %w", err)
	}
	if c.whole.Load() == nil {
		c.publish()
	}
	return c, nil
}

// File holds the table of the file alone.
func (c *Catalog) File() *routing.Live { return &c.file }

// SetFile puts a new table of the file in force. Stored routes are compiled again, since they depend on its settings.
func (c *Catalog) SetFile(file *routing.Table) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.file.Store(file)
	for name, known := range c.routes {
		c.compile(name, known.version)
	}
	c.publish()
}

// Sync puts in force whatever has been saved so far. It compiles only the routes that changed.
func (c *Catalog) Sync() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, _, err := c.store.Entry(changesKey())
	if err != nil {
		return err
	}
	changes, err := decodeChanges(entry.Value)
	if err != nil || changes.Last == c.seen {
		return err
	}
	var latest map[string]*Version
	if names, known := changes.since(c.seen); known {
		latest, err = c.readEach(names)
	} else {
		latest, err = c.readAll()
	}
	if err != nil {
		return err
	}
	for name, version := range latest {
		if version == nil {
			delete(c.routes, name)
		} else if !version.same(c.routes[name].version) {
			c.compile(name, version)
		}
	}
	c.seen = changes.Last
	c.publish()
	return nil
}

// readEach gives nil for a route that is not stored.
func (c *Catalog) readEach(names []string) (latest map[string]*Version, err error) {
	latest = map[string]*Version{}
	for _, name := range names {
		if latest[name], err = c.stored(name); err != nil {
			return nil, err
		}
	}
	return latest, nil
}

// readAll also gives nil for each route that has gone.
func (c *Catalog) readAll() (map[string]*Version, error) {
	latest := map[string]*Version{}
	for name := range c.routes {
		latest[name] = nil
	}
	for page := (kv.Range{Store: system.Routes, Limit: listPage}); ; {
		items, err := c.store.Entries(page, c.store.Now())
		for _, item := range items {
			latest[item.Name], page.After = decodeVersion(item.Value), item.Name
		}
		if err != nil || len(items) < listPage {
			return latest, err
		}
	}
}

func (c *Catalog) compile(name string, version *Version) {
	route, err := routing.CompileDefinition(c.file.Load().Config, name, version.Definition)
	route.Version = version.Number
	c.routes[name] = compiled{version, route}
	if err != nil { // the cause may quote a secret that the log does not know of yet
		c.options.Log.Error(`a stored route does not compile; its requests are kept as errors, and "hookonce status" says why`, "route", name)
	}
}

func (c *Catalog) publish() {
	routes := make([]*routing.Route, 0, len(c.routes))
	for _, name := range slices.Sorted(maps.Keys(c.routes)) {
		routes = append(routes, c.routes[name].route)
	}
	file := c.file.Load()
	table := file.With(routes, cmp.Or(c.whole.Load(), file))
	c.whole.Store(table)
	c.options.Apply(table)
}
