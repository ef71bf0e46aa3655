//go:build unix

package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/harness"
)

// bulkyRoute's bodies are too large to list in a fixture.
const (
	bulkyRoute    = "bulky"
	format3Routes = "  " + bulkyRoute + ": {functions: [dedupe], config: {ttl: 36500d, dedupe: {fields: invoice}}, forward: *to}\n"
)

// addFormat3 stores enough for a block of the search index, which takes in the earlier events too, and notes what searches
// find. The format's runs need nothing: any checkpoint makes them.
func (f *fixture) addFormat3(t *testing.T, node *harness.Node) {
	const events = 17
	for i := range events {
		node.Accept("/"+bulkyRoute, fmt.Sprintf(`{"invoice":"INV-%d","padding":"%s"}`, 1000+i, strings.Repeat(" ", 1<<20)))
	}
	node.AwaitCount(bulkyRoute, "delivered", events)
	node.Stop()
	node.Start()
	time.Sleep(45 * time.Second) // the builder first waits out slow commits, and nothing shows when it is done
	f.Found = map[string][]string{}
	for _, word := range []string{"INV-1003", "elsewhere", "820982911946154508"} {
		f.Found[word] = found(node, word)
		require.NotEmpty(t, f.Found[word])
	}
}

func (f *fixture) checkSearches(t *testing.T, node *harness.Node) {
	for word, ids := range f.Found {
		assert.Equal(t, ids, found(node, word), word)
	}
}

func found(node *harness.Node, word string) (ids []string) {
	for _, e := range node.Events("search=" + url.QueryEscape(word)) {
		ids = append(ids, e.ID)
	}
	return ids
}
