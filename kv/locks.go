package kv

import (
	"errors"
	"strings"
	"sync"
	"time"
)

// MaxLockWait bounds the wait for one lock. It is longer than a function may spend on outgoing calls.
const MaxLockWait = 45 * time.Second

var (
	// ErrRestart means that the transaction must be abandoned and run again from the start.
	ErrRestart = errors.New("the transaction met another one and must run again")
	// ErrBusy means that a lock stayed taken for MaxLockWait.
	ErrBusy = errors.New("another request has held this key for too long")
)

// Locks is the table of exclusive locks on keys and prefixes. The zero value is ready to use.
//
// A transaction whose wait would close a cycle gets ErrRestart instead, so opposite lock orders never hang.
type Locks struct {
	mu       sync.Mutex
	keys     map[Key]*holder
	prefixes []prefixLock
}

type prefixLock struct {
	Key    // Name is the prefix
	holder *holder
}

// holder is one transaction's side of the table, guarded by Locks.mu.
type holder struct {
	keys       []Key
	firstKeys  [2]Key
	hasPrefix  bool
	waitingFor *holder
	wake       chan struct{} // buffered; made at the first wait
	waiters    []waiter      // in order of arrival
	gaveWayTo  *holder       // in a deadlock
	released   bool
	met        bool // another holder has pointed to it, and may still
}

type waiter struct {
	holder *holder
	key    Key // zero for a waiter that only wants to know of the release
}

// acquire locks a key, or every key that starts with key.Name.
func (l *Locks) acquire(h *holder, key Key, prefix bool) error {
	var waited time.Duration
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		blocker := l.blocker(h, key, prefix)
		if blocker == nil {
			l.grant(h, key, prefix)
			return nil
		}
		for next := blocker; next != nil; next = next.waitingFor {
			if next == h {
				h.gaveWayTo, blocker.met = blocker, true
				return ErrRestart
			}
		}
		wanted := key
		if prefix {
			wanted = Key{}
		}
		start := time.Now()
		woken := l.wait(h, blocker, wanted, MaxLockWait-waited)
		waited += time.Since(start)
		if !woken {
			return ErrBusy
		}
	}
}

func (l *Locks) blocker(h *holder, key Key, prefix bool) *holder {
	for _, p := range l.prefixes {
		if p.holder != h && p.Store == key.Store &&
			(strings.HasPrefix(key.Name, p.Name) || prefix && strings.HasPrefix(p.Name, key.Name)) {
			return p.holder
		}
	}
	if !prefix {
		if owner := l.keys[key]; owner != h {
			return owner
		}
		return nil
	}
	for held, owner := range l.keys {
		if owner != h && held.Store == key.Store && strings.HasPrefix(held.Name, key.Name) {
			return owner
		}
	}
	return nil
}

func (l *Locks) grant(h *holder, key Key, prefix bool) {
	if prefix {
		l.prefixes = append(l.prefixes, prefixLock{key, h})
		h.hasPrefix = true
		return
	}
	if l.keys == nil {
		l.keys = map[Key]*holder{}
	}
	if h.keys == nil {
		h.keys = h.firstKeys[:0]
	}
	l.keys[key] = h
	h.keys = append(h.keys, key)
}

// wait sleeps, with l.mu released, until h is woken or the time is up.
func (l *Locks) wait(h, blocker *holder, key Key, limit time.Duration) (woken bool) {
	if h.wake == nil {
		h.wake = make(chan struct{}, 1)
	}
	h.waitingFor, h.met, blocker.met = blocker, true, true
	blocker.waiters = append(blocker.waiters, waiter{h, key})
	l.mu.Unlock()
	timer := time.NewTimer(limit)
	select {
	case <-h.wake:
		woken = true
	case <-timer.C:
	}
	timer.Stop()
	l.mu.Lock()
	h.waitingFor = nil
	return woken
}

// release frees h's locks. Each contested key passes straight to its first waiter, who inherits the rest of the line, so a
// hot key wakes one transaction at a time and none starves. It reports whether h is now unknown to all others.
func (l *Locks) release(h *holder) (unknown bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h.released {
		return !h.met
	}
	h.released = true
	for _, key := range h.keys {
		delete(l.keys, key)
	}
	if h.hasPrefix {
		kept := l.prefixes[:0]
		for _, p := range l.prefixes {
			if p.holder != h {
				kept = append(kept, p)
			}
		}
		clear(l.prefixes[len(kept):])
		l.prefixes = kept
	}
	var heir waiter
	for _, w := range h.waiters {
		switch {
		case w.holder.waitingFor != h: // it gave up
			continue
		case heir.holder != nil && w.key == heir.key:
			w.holder.waitingFor = heir.holder
			heir.holder.waiters = append(heir.holder.waiters, w)
			continue
		case w.key != Key{} && l.blocker(w.holder, w.key, false) == nil:
			l.grant(w.holder, w.key, false)
			heir = w
		}
		w.holder.waitingFor = nil
		select {
		case w.holder.wake <- struct{}{}:
		default:
		}
	}
	h.waiters = nil
	return !h.met
}

// awaitVictor lets the winner of a deadlock finish before the loser runs again, so that the two cannot chase each other.
func (l *Locks) awaitVictor(h *holder) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h.gaveWayTo != nil && !h.gaveWayTo.released {
		l.wait(h, h.gaveWayTo, Key{}, MaxLockWait)
	}
}
