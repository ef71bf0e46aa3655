package pull

import (
	"context"
	"sync"
	"time"

	"github.com/hookonce/hookonce/internal/egress/dispatch"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const (
	// checkEvery bounds how late a waiting call notices new settings or a jump of the clock. It reads nothing to do so.
	checkEvery = 500 * time.Millisecond
	// A consumer counts as present until presence after its wait ends, or up to presenceSlack longer, which saves writes.
	// It leaves room for one that a timer starts every five minutes.
	presence      = 6 * time.Minute
	presenceSlack = 10 * time.Second
)

// queue is this node's side of one pull destination.
type queue struct {
	*Service
	name store.Queue

	mu           sync.Mutex
	change       chan struct{} // closed by wake; nil while nobody listens
	presentUntil time.Time
}

func (s *Service) queue(name store.Queue) *queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range s.queues[name.Route] {
		if q.name == name {
			return q
		}
	}
	q := &queue{Service: s, name: name}
	s.queues[name.Route] = append(s.queues[name.Route], q)
	return q
}

// notice wakes the calls that may now get an event, because one is queued, a slot is free or a pause is over, or be refused.
func (s *Service) notice(n store.Notice) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if n.OfStore(system.Controls) || n.OfStore(system.Tokens) {
		for _, queues := range s.queues {
			for _, q := range queues {
				q.wake()
			}
		}
	}
	for _, q := range s.queues[n.Name] {
		if n.Event == nil {
			q.wake()
		} else if d := n.Event.Delivery(q.name.Destination); d != nil && !d.InFlight {
			q.wake()
		}
	}
}

// changed returns a channel that the next wake closes.
func (q *queue) changed() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.change == nil {
		q.change = make(chan struct{})
	}
	return q.change
}

// wake has every waiting call look again.
func (q *queue) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.change != nil {
		close(q.change)
		q.change = nil
	}
}

// announce records that a consumer is there, for every node to see.
func (q *queue) announce(wait time.Duration) error {
	until := q.Store.Now().Add(wait + presence)
	q.mu.Lock()
	known := q.presentUntil.After(until)
	q.mu.Unlock()
	if known {
		return nil
	}
	until, key := until.Add(presenceSlack), dispatch.ConsumerKey(q.name)
	err := q.update(func(tx *store.Tx) error {
		if entry, _, err := tx.KV.Get(key); err != nil {
			return err
		} else if entry.Expires.After(until) {
			return errUnchanged
		}
		return tx.KV.Put(key, kv.Entry{Value: []byte("1"), Expires: until})
	})
	if err == nil {
		q.mu.Lock()
		q.presentUntil = until
		q.mu.Unlock()
	}
	return err
}

// await reports whether to look again: on a change, once the route is not the one given, or after soon if that is not zero.
// It gives up at the deadline.
func (q *queue) await(ctx context.Context, changed <-chan struct{}, route *routing.Route, deadline time.Time, soon time.Duration) (bool, error) {
	if !time.Now().Before(deadline) {
		return false, nil
	}
	leave, err := q.startWaiting()
	if err != nil {
		return false, err
	}
	defer leave()
	for since := q.Store.Now(); ; {
		sleep := min(checkEvery, time.Until(deadline))
		if soon > 0 {
			sleep = min(sleep, soon-q.Store.Now().Sub(since).Abs())
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-q.running.Done():
			return false, nil
		case <-changed:
			return true, nil
		case <-time.After(sleep):
		}
		if !time.Now().Before(deadline) {
			return false, nil
		} else if soon > 0 && q.Store.Now().Sub(since).Abs() >= soon || q.Routes.Load().Route(q.name.Route) != route {
			return true, nil
		}
	}
}

func (s *Service) startWaiting() (leave func(), err error) {
	leave = func() { s.waiting.Add(-1) }
	if most := max(s.Routes.Load().Config.Limits.Connections/waitingShare, 1); s.waiting.Add(1) > int64(most) {
		leave()
		return nil, refusal.New(refusal.Unavailable, "%d calls are waiting on this node, a fifth of limits.connections; try again", most)
	}
	return leave, nil
}
