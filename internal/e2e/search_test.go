package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookonce/hookonce/internal/e2e/harness"
	"github.com/hookonce/hookonce/internal/store/system"
)

func TestWholeWordsComeFirstFromAnIndexThatTheServerBuilds(t *testing.T) {
	t.Parallel()
	destination := harness.NewDestination(t)
	node := harness.Start(t, harness.Setup{Config: "routes: {orders: {forward: {url: '" + destination.URL + "', paused: true}}}"})
	node.Accept("/orders", `{"name":"#1042"}`)
	node.Accept("/orders", `{"name":"#991042"}`)
	for range 18 { // enough bytes for a block
		node.Accept("/orders", strings.Repeat(" ", 1_000_000))
	}
	harness.Eventually(t, "a block of the index", func() bool { return folderHolds(node.Dir, system.SearchBlocks) })
	node.Kill()
	node.Start()

	whole := node.Run("events", "list", "1042", "--whole-word")
	assert.Contains(t, whole.Stdout, "#1042")
	assert.NotContains(t, whole.Stdout, "#991042")
	all := node.Run("events", "list", "1042")
	assert.Regexp(t, `(?s)#1042.*#991042`, all.Stdout)
	assert.Contains(t, all.Stderr, "1 event has it as a whole word")
	assert.Contains(t, node.Run("events", "list", "9910").Stderr, "No event has it as a whole word")
	assert.Contains(t, node.Run("events", "list", "-w", "-q", "1042").Stderr, "whole-word")
	commandOutput(t, node, 0, "verify")
}
