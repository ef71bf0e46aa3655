//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookonce/hookonce/internal/e2e/harness"
)

// With so few repeats a node takes each key as new until its commit says otherwise.
func clusterRareRepeats(t *testing.T, database string) {
	destination, called := harness.NewDestination(t), harness.NewDestination(t)
	setup := clusterSetup("database: "+database, destination.URL, "")
	setup.Files["seen.js"] = fmt.Sprintf(`
if (r.dedupe(r.body)) return
if (r.body.startsWith("call")) require("http").request("POST", %q, {body: r.body})`, called.URL)
	node := harness.Start(t, setup)
	random := rand.New(rand.NewPCG(3, 4))
	var sent []string
	repeats := 0
	for i := range 160 {
		if i >= 60 && i%12 == 0 {
			node.Accept("/orders", sent[2*random.IntN(len(sent)/2)+repeats%2])
			repeats++
		}
		sent = append(sent, fmt.Sprint([]string{"call", "plain"}[i%2], i))
		node.Accept("/orders", sent[i])
	}
	node.AwaitCount("orders", "delivered", len(sent))
	assert.ElementsMatch(t, sent, destination.Bodies())
	assert.Len(t, node.Events("reason=duplicate"), repeats)
	assert.Equal(t, slices.DeleteFunc(sent, func(body string) bool { return !strings.HasPrefix(body, "call") }), called.Bodies())
}
