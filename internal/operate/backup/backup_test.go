package backup_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/operate/actions"
	"github.com/hookonce/hookonce/internal/operate/backup"
	"github.com/hookonce/hookonce/internal/operate/bulk"
	"github.com/hookonce/hookonce/internal/operate/search"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
	"github.com/hookonce/hookonce/internal/store/embedded/embeddedtest"
)

func noProgress(_, _ int64) {}

func add(t *testing.T, s *store.Store, deliveries ...event.Delivery) event.ID {
	e := &event.Event{ID: s.NewID(s.Now()), Route: "orders", Decision: event.Pending, Deliveries: deliveries}
	require.NoError(t, s.Update(func(tx *store.Tx) error {
		tx.Add(e, &event.Payload{Request: event.Request{Body: []byte("body")}})
		return nil
	}))
	return e.ID
}

func backUp(t *testing.T, s *store.Store) []byte {
	var file bytes.Buffer
	require.NoError(t, backup.Write(t.Context(), &file, s.Reader.(*embedded.Backend)))
	return file.Bytes()
}

func restore(t *testing.T, file []byte, dir string) (held int64, err error) {
	r, err := backup.Open(t.Context(), bytes.NewReader(file), noProgress)
	if err != nil {
		return 0, err
	}
	return r.Restore(embedded.Options{Dir: dir})
}

func TestACutOrChangedBackupIsRefused(t *testing.T) {
	t.Parallel()
	s := embeddedtest.Open(t)
	add(t, s, event.Delivery{Destination: "a", Status: event.Delivered})
	whole := backUp(t, s)
	unpack := func(file []byte) []byte {
		r, err := gzip.NewReader(bytes.NewReader(file))
		require.NoError(t, err)
		content, _ := io.ReadAll(r)
		return content
	}
	check := func(file []byte) error {
		r, err := backup.Open(t.Context(), bytes.NewReader(file), noProgress)
		if err != nil {
			return err
		}
		return r.Check()
	}
	require.NoError(t, check(whole))
	for at := range whole {
		err := check(whole[:at])
		require.True(t, errors.Is(err, backup.ErrDamaged) || errors.Is(err, backup.ErrNotBackup), "cut at %d: %v", at, err)
		changed := bytes.Clone(whole)
		if changed[at] ^= 4; check(changed) == nil { // such as gzip's own time stamp
			require.Equal(t, unpack(whole), unpack(changed), "changed at %d", at)
		}
	}

	dir := t.TempDir()
	_, err := restore(t, whole[:len(whole)-1], dir)
	require.ErrorIs(t, err, backup.ErrDamaged)
	_, err = embedded.Open(embedded.Options{Dir: dir})
	require.ErrorContains(t, err, "did not finish", "a failed restore must not become a fresh start")
	_, err = restore(t, whole, dir)
	require.NoError(t, err)
}

func TestNothingRestoredCanBeSent(t *testing.T) {
	t.Parallel()
	s := embeddedtest.Open(t)
	waiting := event.Delivery{Destination: "a", Status: event.Pending, Queued: true}
	for range 300 {
		add(t, s, waiting)
	}
	add(t, s, waiting, event.Delivery{Destination: "b", Status: event.Failed})
	add(t, s, waiting, event.Delivery{Destination: "b", Status: event.Unknown})
	add(t, s, event.Delivery{Destination: "a", Status: event.Pending, InFlight: true, Attempts: []event.Attempt{{Number: 1}}})
	add(t, s, event.Delivery{Destination: "a", Status: event.Pending, OrderKey: "k", InSequence: true, Behind: event.ID{1}})
	delivered := add(t, s, event.Delivery{Destination: "a", Status: event.Delivered})
	log := slog.New(slog.DiscardHandler)
	live := &routing.Live{}
	job, _, err := bulk.New(s, actions.New(s, live), search.New(s), log).Start(t.Context(), bulk.Spec{
		Request: actions.Request{Action: event.ActionDiscard},
		Query:   search.Query{Filter: store.Filter{Classes: store.ClassesOf(event.Failed)}},
	})
	require.NoError(t, err)
	require.Equal(t, bulk.Running, job.State)

	dir := t.TempDir()
	held, err := restore(t, backUp(t, s), dir)
	require.NoError(t, err)
	require.EqualValues(t, 304, held)
	restored := embeddedtest.OpenWith(t, embedded.Options{Dir: dir})
	queues, err := restored.Fronts(t.Context(), nil)
	require.NoError(t, err)
	require.Empty(t, queues)
	for e, err := range restored.Scan(t.Context(), store.Filter{Limit: 100}) {
		require.NoError(t, err)
		require.Equal(t, e.ID != delivered, e.Deliveries[0].Status == event.Unknown)
	}
	job, err = bulk.New(restored, nil, nil, log).Get(job.ID)
	require.NoError(t, err)
	require.Equal(t, bulk.Cancelled, job.State)
}
