package dispatch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/hookonce/hookonce/internal/egress/dispatch/dispatchtest"
)

func TestResumingARouteLeavesADestinationThatWasPausedByItself(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ setting, steps, paused string }{
		{"false", "pause a, pause, resume", "a"},
		{"false", "pause a, pause, pause, resume, resume", "a"},
		{"false", "pause, pause a, resume", "a"},
		{"false", "pause, resume a", "b"},
		{"false", "pause a, pause, resume, resume a", ""},
		{"false", "pause a, pause b, resume", ""},
		{"true", "pause, resume", "a"},
		{"true", "resume a, pause, resume", ""},
	} {
		r := New(t, "forward: [{name: a, url: URL/a, paused: "+c.setting+"}, {name: b, url: URL/b}]")
		for step := range strings.SplitSeq(c.steps, ", ") {
			verb, destination, _ := strings.Cut(step, " ")
			require.NoError(t, map[string]func(string, string) error{"pause": r.Pause, "resume": r.Resume}[verb](Route, destination))
		}
		states := r.States()
		var paused string
		for _, state := range states {
			if state.Paused {
				paused += state.Destination
			}
		}
		assert.Equal(t, c.paused, paused, "paused: %s, then %s", c.setting, c.steps)
	}
}
