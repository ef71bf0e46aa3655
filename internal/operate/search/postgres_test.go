//go:build unix

package search_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/postgres"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
)

func TestTheIndexChangesNoAnswerOnSeveralNodes(t *testing.T) {
	t.Parallel()
	server := postgrestest.Start(t)
	cluster := func(url string) *world {
		open := func() *store.Store {
			backend, err := postgres.Open(t.Context(), postgres.Options{URL: url})
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, backend.Close()) })
			return store.New(backend)
		}
		return newWorld(t, 1, open(), open())
	}
	cluster(server.Database().URL()).runAtRandom(20 * *seeds)
	cluster(server.Database().URL()).stallACommit()

	folder, url := embeddedWorld(t, 1, ""), server.Database().URL()
	for range 40 {
		folder.addAny()
	}
	folder.build()
	folder.add("other", time.Hour, "", event.Request{Body: []byte("1042 is late")})
	copied, err := postgres.Import{Source: folder.node()}.Into(t.Context(), postgres.Options{URL: url})
	require.NoError(t, err)
	assert.Equal(t, postgres.Copied{Events: 41}, copied)
	migrated := cluster(url)
	migrated.ids = folder.ids
	assert.Equal(t, folder.candidates("late"), migrated.candidates("late"), "the index comes along")
	for range 5 {
		migrated.compareWithScan()
	}
}
