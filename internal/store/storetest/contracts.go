package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

// patience is how long a test waits for something that must happen.
const patience = 30 * time.Second

func contracts() map[string]func(*subject) {
	return map[string]func(*subject){
		"a new store is empty and ready":         startsEmpty,
		"an abandoned transaction leaves no row": abandoned,
		"no memory is shared with the caller":    ownership,
		"the largest values are kept":            largest,
		"paging returns everything once":         paging,
		"dropping events lowers usage":           usage,
		"a commit past its deadline is not made": deadline,
		"a closed store is unavailable":          closed,
	}
}

// atEachStage calls check now, once the backend has settled, and once it is reopened.
func (s *subject) atEachStage(check func()) {
	check()
	s.settle()
	check()
	s.reopen()
	check()
}

func startsEmpty(s *subject) {
	s.model.knownKeys[key("a")], s.model.knownIDs[s.NewID(s.Now())] = true, true
	s.model.knownQueues[store.Queue{Route: "orders", Destination: "main"}] = true
	s.atEachStage(func() {
		s.commit()
		s.verify()
		require.NoError(s.t, s.Ready(s.t.Context()))
		require.WithinDuration(s.t, time.Now(), s.Now(), time.Minute)
	})
}

func deadline(s *subject) {
	for left, want := range map[time.Duration]error{-time.Second: kv.ErrRestart, time.Hour: nil} {
		write := kv.Access{Key: key(left.String()), Written: true, Entry: value("1")}
		_, err := s.backend.Commit(&store.Change{Now: s.Now(), Deadline: time.Now().Add(left), Keys: []kv.Access{write}})
		require.ErrorIs(s.t, err, want)
		_, found, err := s.Entry(write.Key)
		require.NoError(s.t, err)
		require.Equal(s.t, want == nil, found)
	}
}

func abandoned(s *subject) {
	id, refused := s.NewID(s.Now()), errors.New("refused")
	s.model.knownKeys[key("a")], s.model.knownIDs[id] = true, true
	attempt := func(tx *store.Tx) error {
		e := accepted(id, "orders")
		tx.Add(&e, payload("a"))
		return errors.Join(tx.KV.Put(key("a"), value("1")), refused)
	}
	require.ErrorIs(s.t, s.Update(attempt), refused)
	require.ErrorIs(s.t, s.DryRun(attempt), refused)
	s.atEachStage(s.verify)
}

func ownership(s *subject) {
	e, lent := accepted(s.NewID(s.Now()), "orders", waiting("main", time.Time{})), payload("body")
	require.NoError(s.t, s.Update(func(tx *store.Tx) error {
		tx.Add(&e, lent)
		s.model.keep(&e, payload("body"), tx.Now())
		return nil
	}))
	e.Route, e.Deliveries[0].Status = "reused", event.Failed
	clear(lent.Request.Body)
	s.atEachStage(func() {
		read, err := s.Event(e.ID)
		require.NoError(s.t, err)
		listed, err := s.Events(s.t.Context(), store.Filter{Limit: 1})
		require.NoError(s.t, err)
		body, err := s.Payload(e.ID)
		require.NoError(s.t, err)
		read.Deliveries[0].Status, listed[0].Deliveries[0].Status, body.IP = event.Failed, event.Unknown, "edited"
		s.verify()
	})
}

func largest(s *subject) {
	id, large := s.NewID(s.Now()), bytes.Repeat([]byte(noise(kv.MaxValueSize)), 25)
	body := payload("")
	body.Request.Body = large
	s.commit(add(accepted(id, "orders"), body), put(key("a"), kv.Entry{Value: large[:kv.MaxValueSize]}))
	s.atEachStage(func() {
		s.verifyEvents()
		s.verifyKeys()
	})
}

func paging(s *subject) {
	const total = 300
	for half := range 2 {
		s.settle()
		var writes []write
		for i := half; i < total; i += 2 {
			e := accepted(s.NewID(moment(time.Duration(i)*time.Second)), fmt.Sprint("route", i%3), waiting("main", time.Time{}))
			writes = append(writes, add(e, payload("")), put(key(fmt.Sprint(i)), value("1")))
		}
		s.commit(writes...)
	}
	s.atEachStage(func() {
		for _, filter := range []store.Filter{{Limit: 7}, {Limit: 10, Oldest: true}, {Limit: 9, Route: "route1"}} {
			var got []*event.Event
			for e, err := range s.Scan(s.t.Context(), filter) {
				require.NoError(s.t, err)
				got = append(got, stored(e))
			}
			filter.Limit = all
			require.Equal(s.t, s.model.selected(filter), got)
		}
		for _, item := range s.model.entries(kv.Range{Store: "orders", Prefix: "2", Limit: 20}, s.Now()) {
			s.verifyRange(kv.Range{Store: "orders", After: item.Name, Limit: 50}, s.Now())
		}
		s.verifyQueues()
	})
}

func usage(s *subject) {
	const size = 1 << 20
	live := func() int64 {
		used, err := s.Usage(s.t.Context())
		require.NoError(s.t, err)
		require.GreaterOrEqual(s.t, used.Disk, used.Live)
		require.False(s.t, used.Full)
		return used.Live
	}
	empty := live()
	ids := []event.ID{s.NewID(s.Now()), s.NewID(s.Now()), s.NewID(s.Now())}
	for _, id := range ids {
		s.commit(add(accepted(id, "orders"), payload(noise(size))))
	}
	s.atEachStage(func() { require.InDelta(s.t, 3*size, live()-empty, size/2) })
	s.commit(drop(ids[0]))
	s.atEachStage(func() { require.InDelta(s.t, 2*size, live()-empty, size/2) })
	s.commit(save(ids[1], &event.Payload{}, func(e *event.Event) { e.Erased = true }))
	s.atEachStage(func() { require.InDelta(s.t, size, live()-empty, size/2) })
}

func closed(s *subject) {
	require.NoError(s.t, s.Close())
	require.ErrorIs(s.t, s.Update(func(tx *store.Tx) error {
		e := accepted(s.NewID(s.Now()), "orders")
		tx.Add(&e, payload("late"))
		return nil
	}), store.ErrUnavailable)
	require.Error(s.t, s.Ready(s.t.Context()))
}
