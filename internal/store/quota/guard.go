package quota

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const (
	// CrowdedShare is a percentage of the limit, which retention keeps the store below for as long as it can. Past it, what
	// cannot be dropped is rationed out of rationedShare.
	CrowdedShare  = 75
	rationedShare = 90
	// A route may hold this many times what is still free, so each leaves a fifth of what it found.
	timesFree = 4

	// measureEvery is how long holdings are trusted, unless 1/measureAfter of the limit has been written since.
	measureEvery = time.Second
	measureAfter = 64
	// A route's writes count as a burst for one to two of these, which is ample for retention and cleaning to catch up.
	burstWindow = 5 * time.Second

	keyOverhead = 100
	usualKey    = 250
)

var (
	// ErrOverShare refuses a route whose unfinished events and keys would leave the others too little.
	ErrOverShare = fmt.Errorf("%w: this route's unfinished events and keys have used up its share of storage", store.ErrUnavailable)
	// ErrTooFast refuses a route that fills storage faster than history is dropped.
	ErrTooFast = fmt.Errorf("%w: this route's requests come faster than room can be made for them", store.ErrUnavailable)
)

// Guard refuses the route that would fill the store, while there is still room for the others. It is safe for concurrent use.
type Guard struct {
	reader  store.Reader
	maxSize int64

	mu        sync.Mutex
	measuring bool
	measured  time.Time
	holdings  *Holdings // nil until the first measurement
	keys      map[string]int64
	all       writes
	routes    map[string]*writes
	window    time.Time
}

// writes counts bytes that this node has let in.
type writes struct {
	unmeasured       int64 // not known to be in the holdings
	settled          int64 // the part of those whose transactions have ended
	burst, lastBurst int64 // in this window and the one before
}

// NewGuard returns a guard for a store of up to maxSize bytes.
func NewGuard(reader store.Reader, maxSize int64) *Guard {
	return &Guard{reader: reader, maxSize: maxSize, routes: map[string]*writes{}}
}

// Admit comes last in a transaction that adds events to a route. Unless it refuses, the caller must Settle the size
// once the transaction has ended, however it ends.
func (g *Guard) Admit(route string, tx *store.Tx) (size int64, err error) {
	for _, payload := range tx.Added() {
		size += store.EventOverhead + int64(payload.Size())
	}
	accesses := tx.KV.Accesses()
	for i := range accesses {
		size += keySize(&accesses[i])
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refresh()
	own := g.routes[route]
	if own == nil {
		own = &writes{}
		g.routes[route] = own
	}
	if err := g.judge(route, own, size, tx); err != nil {
		return 0, err
	}
	g.all.unmeasured += size
	own.unmeasured += size
	own.burst += size
	return size, nil
}

// Settle tells the guard that the next measurement will find whatever became of bytes that it admitted.
func (g *Guard) Settle(route string, size int64) {
	if size > 0 {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.all.settled += size
		g.routes[route].settled += size
	}
}

func (g *Guard) judge(route string, own *writes, size int64, tx *store.Tx) error {
	h, added := g.holdings, g.all.unmeasured+size
	if h == nil || h.Full {
		return nil // a full store refuses by itself
	}
	if h.Live+added > h.Share(CrowdedShare) {
		holding, total := h.Routes[route], h.Total()
		held := holding.Bytes - holding.History + own.unmeasured + size + g.keysOf(tx, max(h.Live-total.Bytes, 0))
		free := h.Share(rationedShare) - (h.Live - total.History + added)
		if held > h.Share(1) && held/timesFree > free {
			return ErrOverShare
		}
	}
	if (own.lastBurst+own.burst+size)/timesFree > h.Room-added {
		return ErrTooFast
	}
	return nil
}

func keySize(a *kv.Access) int64 {
	if !a.Written || a.Deleted || a.Found {
		return 0
	}
	return int64(keyOverhead + len(a.Key.Name) + len(a.Entry.Value))
}

// keysOf estimates a route's part of the bytes that keys take: all the keys of the stores that it is adding to, at the size
// of what it adds. Sync answers are stored later, so a sync route answers for whatever keys of a usual size do not explain.
func (g *Guard) keysOf(tx *store.Tx, all int64) (bytes int64) {
	largest, accesses := map[string]int64{}, tx.KV.Accesses()
	for i := range accesses {
		if name := accesses[i].Key.Store; !kv.IsSystem(name) {
			largest[name] = max(largest[name], keySize(&accesses[i]))
		}
	}
	unexplained := all
	for name, count := range g.keys {
		bytes += count * largest[name]
		unexplained -= count * usualKey
	}
	for e := range tx.Added() {
		if e.Sync && g.keys[system.SyncAnswers] > 0 {
			return min(bytes+max(unexplained, 0), all)
		}
	}
	return min(bytes, all)
}

// refresh measures the store if that is due. It releases g.mu meanwhile, and others go by the figures before.
func (g *Guard) refresh() {
	if g.measuring || time.Since(g.measured) < measureEvery && (g.holdings == nil || g.all.settled < g.holdings.Limit/measureAfter) {
		return
	}
	settled := map[*writes]int64{&g.all: g.all.settled}
	for _, own := range g.routes {
		settled[own] = own.settled
	}
	g.measuring = true
	g.mu.Unlock()
	holdings, keys, err := g.measure()
	g.mu.Lock()
	g.measuring, g.measured = false, time.Now()
	if err != nil {
		g.holdings = nil // commits report what is wrong with storage
		return
	}
	g.holdings, g.keys = holdings, keys
	for counted, size := range settled {
		counted.unmeasured -= size
		counted.settled -= size
	}
	if age := time.Since(g.window); age >= burstWindow {
		g.window = time.Now()
		for _, own := range g.routes {
			if own.lastBurst, own.burst = own.burst, 0; age >= 2*burstWindow {
				own.lastBurst = 0
			}
		}
	}
}

func (g *Guard) measure() (*Holdings, map[string]int64, error) {
	holdings, err := Measure(context.Background(), g.reader, g.maxSize)
	if err != nil {
		return nil, nil, err
	}
	stores, err := g.reader.Stores(context.Background())
	keys := make(map[string]int64, len(stores))
	for _, s := range stores {
		keys[s.Store] = s.Keys
	}
	return holdings, keys, err
}
