package dispatch_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/hookonce/hookonce/internal/egress/dispatch/dispatchtest"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/operate/actions"
)

func TestAFirstAttemptFromMemoryIsTheRequestThatIsStored(t *testing.T) {
	t.Parallel()
	const route = "forward: URL"
	r := New(t, route)
	r.Write("fn.js", `if (r.headers["X-Change"]) { r.setBody("changed " + r.body); r.setHeader("X-Added", "1"); }`)
	r.Configure(route)
	r.Start()
	r.Await(r.Post("the first is read from the store"), event.Delivered)
	for _, headers := range [][]string{{"X-A", "1", "Digest", "x"}, {"X-Change", "1", "Digest", "x"}} {
		id := r.Post("body", headers...)
		r.Await(id, event.Delivered)
		r.Do(id, actions.Request{Action: event.ActionReplay, Force: true})
		r.AwaitBackoff(id, 2)
		calls := r.Calls()
		calls = calls[len(calls)-2:]
		for _, call := range calls {
			call.Header.Del("Hookonce-Attempt")
			call.Header.Del("Hookonce-Callback")
		}
		assert.Equal(t, calls[1], calls[0])
	}
	assert.Equal(t, "changed body", r.Bodies()[3])
}

func TestARerunBeforeTheFirstAttemptIsWhatIsSent(t *testing.T) {
	t.Parallel()
	const route = "forward: {url: URL, concurrency: 1}"
	r := New(t, route)
	release := r.Hold()
	r.Start()
	r.Post("first")
	r.AwaitCalls(1)
	id := r.Post("second")
	r.Write("fn.js", `r.setBody("rerun");`)
	r.Configure(route)
	r.Do(id, actions.Request{Action: event.ActionRerun})
	release()
	assert.Equal(t, http.StatusOK, r.Await(id, event.Delivered).LastAttempt().Status)
	assert.Equal(t, []string{"first", "rerun"}, r.Bodies())
}
