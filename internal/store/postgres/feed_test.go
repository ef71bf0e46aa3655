package postgres

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
)

// tellsOf reports whether the node hears of a change to the route "orders".
func (n node) tellsOf(t *testing.T, change func()) bool {
	require.NoError(t, n.CatchUp(t.Context()))
	before := n.Stamp("orders")
	change()
	require.NoError(t, n.CatchUp(t.Context()))
	return n.Stamp("orders") > before
}

func receiptOf(node int64) string {
	return fmt.Sprintf("INSERT INTO hookonce.receipts (deadline, batch, lost, node, names) VALUES (hookonce.now(), 1, '{}', %d, '{orders}')", node)
}

func slowCommitIsTold(t *testing.T, db postgrestest.Database) {
	n := start(t, db.URL())
	slow, err := n.backend.queries.Begin(t.Context())
	require.NoError(t, err)
	_, err = slow.Exec(t.Context(), receiptOf(1))
	require.NoError(t, err)
	require.NoError(t, n.increment("a")) // a later transaction ends first
	assert.True(t, n.tellsOf(t, func() { require.NoError(t, slow.Commit(t.Context())) }))
}

func failedCommitThatLandsIsTold(t *testing.T, db postgrestest.Database) {
	n := start(t, db.URL())
	late := receiptOf(n.backend.node.Load())
	require.NoError(t, n.backend.RaiseFormat(store.NewestFormat+1))
	require.ErrorIs(t, n.increment("a"), store.ErrUnavailable)
	assert.True(t, n.tellsOf(t, func() { db.Exec(late) }))
}

func everythingIsReadAgainInTheEnd(t *testing.T, db postgrestest.Database) {
	n := start(t, db.URL())
	f := &n.backend.feed
	for cause, since := range map[string]*time.Time{"time": &f.refreshedAt, "a long gap": &f.readAt, "another server": &f.server} {
		assert.True(t, n.tellsOf(t, func() {
			f.reading.Lock()
			defer f.reading.Unlock()
			*since = since.Add(-refreshEvery)
		}), cause)
	}
	assert.False(t, n.tellsOf(t, func() {}))
}
