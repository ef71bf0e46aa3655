//go:build unix

package search_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/postgres"
	"github.com/hookonce/hookonce/internal/store/postgres/postgrestest"
)

func TestTheIndexChangesNoAnswerOnSeveralNodes(t *testing.T) {
	t.Parallel()
	server := postgrestest.Start(t)
	cluster := func() *world {
		url := server.Database().URL()
		open := func() *store.Store {
			backend, err := postgres.Open(t.Context(), postgres.Options{URL: url})
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, backend.Close()) })
			return store.New(backend)
		}
		return newWorld(t, 1, open(), open())
	}
	cluster().runAtRandom(20 * *seeds)
	cluster().stallACommit()
}
