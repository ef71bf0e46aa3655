package runtime

import (
	"cmp"
	"errors"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	stuckAfter   = 100 * time.Millisecond // how long an interrupted script has to end before it is left behind
	retireAfter  = time.Second            // how long an idle worker waits for another run
	maxQueueWait = 10 * time.Second       // how long a run waits for its turn
)

var (
	errAllStuck = errors.New("earlier runs are still stuck past their time limit; look for a slow pattern or a huge list")
	errNoTurn   = errors.New("it did not get a turn because other runs on this route are too slow")
)

// A worker's phase. Only time spent executing counts against the limit.
const (
	starting int32 = iota
	executing
	waiting // for a lock, the store or an outgoing call
	finished
	abandoned
)

// workers runs one chain's scripts, away from the caller's goroutine so that the caller can leave a stuck one behind.
// Coroutines are reused because their stacks have already grown, and one timer watches them all, so a run costs neither.
// The timer retires idle workers and stops with the last of them: a chain that is no longer used needs no closing.
type workers struct {
	executing atomic.Int32 // workers that want a CPU, stuck ones included
	queued    atomic.Int32 // callers waiting for a turn
	calls     ration

	mu       sync.Mutex
	turn     sync.Cond
	limit    int32 // on executing, so that one runaway route cannot crowd out the others
	timeout  time.Duration
	idle     []*worker // the most recently used last
	busy     []*worker
	stuck    int32
	timer    *time.Timer
	watching bool
	lastTick time.Time
	clock    time.Duration // advances only while the watchdog gets to run, so a stalled process times nothing out
}

type worker struct {
	pool *workers
	*coroutine
	phase atomic.Int32
	halt  atomic.Bool
	host  Host
	memo  memo

	claimed     int         // of memory; only the script's goroutine uses it
	watched     atomic.Bool // heap knows of the run
	outOfMemory atomic.Bool // that is why it was interrupted

	scriptMu sync.Mutex
	script   Script

	// Guarded by pool.mu.
	place     int // in pool.busy
	seen      bool
	spent     time.Duration
	idleSince time.Duration
}

// acquire waits for a turn and returns a worker, which the caller must run and then release.
func (p *workers) acquire(timeout time.Duration) (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.watching {
		p.startWatching(timeout)
	}
	if p.executing.Load() >= p.limit {
		if err := p.awaitTurn(); err != nil {
			return nil, err
		}
	}
	p.executing.Add(1)
	var w *worker
	if last := len(p.idle) - 1; last >= 0 {
		w, p.idle[last], p.idle = p.idle[last], nil, p.idle[:last]
	} else {
		w = &worker{pool: p}
		w.coroutine = newCoroutine(w.work)
	}
	w.phase.Store(starting)
	w.halt.Store(false)
	w.outOfMemory.Store(false)
	w.place, w.seen, w.spent = len(p.busy), false, 0
	p.busy = append(p.busy, w)
	return w, nil
}

func (p *workers) awaitTurn() error {
	p.queued.Add(1)
	defer p.queued.Add(-1)
	for since := p.clock; p.executing.Load() >= p.limit; p.turn.Wait() {
		if p.stuck >= p.limit {
			return errAllStuck
		}
		if p.clock-since > maxQueueWait {
			return errNoTurn
		}
	}
	return nil
}

// yield gives up a turn.
func (p *workers) yield() {
	p.executing.Add(-1)
	if p.queued.Load() > 0 {
		p.mu.Lock()
		p.turn.Signal()
		p.mu.Unlock()
	}
}

func (p *workers) release(w *worker) {
	reusable := w.phase.Load() == finished
	if reusable {
		w.host.document.Reset()
		w.host = Host{document: w.host.document}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	heap.forget(w)
	last := len(p.busy) - 1
	p.busy[w.place] = p.busy[last]
	p.busy[w.place].place = w.place
	p.busy[last], p.busy = nil, p.busy[:last]
	if reusable {
		w.idleSince = p.clock
		p.idle = append(p.idle, w)
	}
}

func (p *workers) startWatching(timeout time.Duration) {
	p.watching, p.lastTick = true, time.Now()
	if p.timer != nil {
		p.timer.Reset(p.period())
		return
	}
	p.turn.L, p.timeout = &p.mu, cmp.Or(timeout, DefaultTimeout)
	p.limit = int32(max(8, 2*goruntime.GOMAXPROCS(0)))
	p.timer = time.AfterFunc(p.period(), p.tick)
}

func (p *workers) period() time.Duration {
	return min(max(p.timeout/20, 2*time.Millisecond), 20*time.Millisecond)
}

func (p *workers) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	elapsed := min(now.Sub(p.lastTick), p.period()+20*time.Millisecond)
	p.lastTick, p.clock = now, p.clock+elapsed
	for _, w := range p.busy {
		p.charge(w, elapsed)
	}
	p.idle = slices.DeleteFunc(p.idle, func(w *worker) bool {
		retired := p.clock-w.idleSince > retireAfter
		if retired {
			w.retire()
		}
		return retired
	})
	p.turn.Broadcast()
	if p.watching = len(p.busy)+len(p.idle) > 0 || p.queued.Load() > 0; p.watching {
		p.timer.Reset(p.period())
	}
}

// charge counts a tick against a run. The first is free, because the run may have only just begun.
func (p *workers) charge(w *worker, elapsed time.Duration) {
	if w.phase.Load() != executing {
		return
	}
	if w.seen {
		w.spent += elapsed
		heap.watch(w)
	}
	w.seen = true
	switch {
	case w.spent < p.timeout:
	case !w.halt.Load():
		w.spent = p.timeout
		w.interrupt()
	case w.spent >= p.timeout+stuckAfter && w.phase.CompareAndSwap(executing, abandoned):
		p.stuck++
		w.leaveBehind()
	}
}

// work runs the host's functions, and reports whether the caller is still waiting for them.
func (w *worker) work() (awaited bool) {
	w.phase.Store(executing)
	w.claimed = 0
	defer w.pool.yield() // also after a panic, which passes to the caller and may be survived there
	w.host.runFunctions(w.host.chain.Functions)
	if w.phase.CompareAndSwap(executing, finished) {
		return true
	}
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	w.pool.stuck--
	return false
}

// wait calls f with the clock stopped and the turn given up.
func (w *worker) wait(f func()) error {
	if !w.phase.CompareAndSwap(executing, waiting) {
		return ErrHalted
	}
	w.pool.yield()
	heap.unclaim(w)
	defer func() {
		w.pool.executing.Add(1)
		w.phase.Store(executing)
	}()
	f()
	return nil
}

// allowForItem gives a run a little more time for an item of a split batch. Time that is left over is not saved up, so a
// runaway item is stopped as soon as any other runaway.
func (w *worker) allowForItem() {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if !w.halt.Load() {
		w.spent = max(0, w.spent-p.timeout/itemsPerTimeout)
	}
}

// interrupt ends the run: the script stops at its next instruction, and the host refuses it from now on.
func (w *worker) interrupt() {
	w.scriptMu.Lock()
	defer w.scriptMu.Unlock()
	w.halt.Store(true)
	if w.script != nil {
		w.script.Interrupt()
	}
}

func (w *worker) attach(script Script) {
	w.scriptMu.Lock()
	defer w.scriptMu.Unlock()
	if w.script = script; script != nil && w.halt.Load() {
		script.Interrupt()
	}
}
