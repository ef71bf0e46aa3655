package embedded_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
	"github.com/hookonce/hookonce/internal/store/embedded/disk/disktest"
)

func TestAKeptEventIsAlwaysTheStoredOne(t *testing.T) {
	t.Parallel()
	d := disktest.New(1)
	f := openFolder(t, embedded.Options{FS: d, Manual: true})
	id := f.add("key", "body")
	keepWith := func(note string) func(*store.Tx, *event.Event) {
		return func(tx *store.Tx, e *event.Event) {
			e.Deliveries[0].Note = note
			tx.SaveAndKeep(e)
		}
	}
	note := func() (found string) {
		f.change(func(_ *store.Tx, e *event.Event) { found = e.Deliveries[0].Note }, id)
		return found
	}
	f.change(keepWith("kept"), id)
	require.Equal(t, "kept", note())

	f.change(keepWith("kept"), id)
	require.Error(t, f.store.Update(func(tx *store.Tx) error {
		return errors.Join(edit(id, keepWith("abandoned"))(tx), errors.New("the transaction gives up"))
	}))
	require.Equal(t, "kept", note())

	d.Fail(0, disktest.Forever)
	require.ErrorIs(t, f.store.Update(edit(id, keepWith("undone"))), store.ErrUnavailable)
	d.Heal()
	require.NoError(t, f.Maintain())
	require.Equal(t, "kept", note())

	f.change(keepWith("kept"), id)
	f.change(drop, id)
	require.ErrorIs(t, f.store.Update(edit(id, claim)), store.ErrNotFound)
}
