package runtime_test

import (
	"errors"
	goruntime "runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/kv"
	"github.com/hookonce/hookonce/runtime"
	"github.com/hookonce/hookonce/runtime/runtimetest"
)

func TestRunawaysTimeOut(t *testing.T) {
	t.Parallel()
	for name, runaway := range map[string]both{
		"loop": {`for (;;) {}`, `while true do end`},
		"caught loop": {`for (;;) try { for (;;) {} } catch {} finally { continue }`,
			`while true do pcall(function() while true do end end) end`},
		"host calls":   {`for (;;) try { r.dedupe("k") } catch {}`, `while true do pcall(r.Dedupe, "k") end`},
		"promises":     {js: `(async () => { for (;;) await 1 })()`},
		"error's text": {js: `throw { toJSON() { for (;;) {} } }`},
		"backtracking": {js: `/^(a+)+$/.test(r.body)`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runaway.each(t, func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys) {
				chain.Timeout = 30 * time.Millisecond
				result := keys.Run(chain, runtimetest.Post(strings.Repeat("a", 60)+"!"))
				assert.Regexp(t, `^error: f\.\w+(:1)?: timed out after 30ms`, outcome(result))
				assert.Empty(t, keys.All())
			})
		})
	}
}

func TestPatternTimeoutDoesNotQuoteTheBody(t *testing.T) {
	t.Parallel()
	result := new(runtimetest.Keys).Run(runtimetest.Chain(t, "f.js", `/^(a+)+$/.test(r.body)`),
		runtimetest.Post(strings.Repeat("a", 60)+"!"))
	assert.Equal(t, "error: f.js:1: a regular expression took too long; simplify the pattern", outcome(result))
}

// stuck is a function that ignores interrupts until it is let go, and then tries to write.
type stuck struct {
	runtime.Function
	letGo chan struct{}
	late  chan *runtime.Failure
}

func (s stuck) Run(h *runtime.Host) *runtime.Failure {
	<-s.letGo
	s.late <- s.Function.Run(h)
	return nil
}

func TestStuckRunsAreLeftBehindAndBounded(t *testing.T) {
	t.Parallel()
	limit := max(8, 2*goruntime.GOMAXPROCS(0))
	chain, keys := runtimetest.Chain(t, "f.js", `r.dedupe("k")`), &runtimetest.Keys{}
	function := stuck{chain.Functions[0], make(chan struct{}), make(chan *runtime.Failure, 4*limit)}
	chain.Functions[0], chain.Timeout = function, 100*time.Millisecond

	outcomes := make([]string, 3*limit)
	var runs sync.WaitGroup
	for i := range outcomes {
		runs.Go(func() { outcomes[i] = outcome(keys.Run(chain, runtimetest.Post(""))) })
	}
	runs.Wait()
	all := strings.Join(outcomes, "\n")
	assert.Equal(t, limit, strings.Count(all, "timed out"))
	assert.Equal(t, 2*limit, strings.Count(all, "still stuck"))
	assert.Equal(t, "pending", outcome(keys.Run(runtimetest.Chain(t, "other.js", "1"), runtimetest.Post(""))))

	close(function.letGo)
	for range limit {
		assert.NotNil(t, <-function.late)
	}
	assert.Empty(t, keys.All())
	require.Eventually(t, func() bool { return keys.Run(chain, runtimetest.Post("")).Decision == event.Pending },
		time.Minute, time.Millisecond)
}

// nameless panics between two functions, where only a bug in the host could.
type nameless struct{ runtime.Function }

func (nameless) Name() string { panic("a bug") }

func TestAPanicOutsideAScriptGivesUpItsTurn(t *testing.T) {
	t.Parallel()
	chain, keys := runtimetest.Chain(t, "f.js", "1"), &runtimetest.Keys{}
	chain.Functions = append(chain.Functions, nameless{})
	for range max(8, 2*goruntime.GOMAXPROCS(0)) + 1 {
		require.PanicsWithValue(t, "a bug", func() { keys.Run(chain, runtimetest.Post("")) })
	}
}

func TestWaitingForALockTakesNoTimeAndNoTurn(t *testing.T) {
	t.Parallel()
	chain, keys := runtimetest.Chain(t, "f.js", `r.dedupe(r.body)`), &runtimetest.Keys{}
	chain.Timeout = 500 * time.Millisecond
	var holder kv.Tx
	holder.Begin(keys, &keys.Locks, time.Now())
	require.NoError(t, holder.Lock(dedupeKey("held")))
	var runs sync.WaitGroup
	for range 100 {
		runs.Go(func() { assert.NotEqual(t, event.Error, keys.Run(chain, runtimetest.Post("held")).Decision) })
	}
	time.Sleep(2 * chain.Timeout)
	assert.Equal(t, "pending", outcome(keys.Run(chain, runtimetest.Post("free"))))
	holder.Release()
	runs.Wait()
}

type brokenSource struct{ kv.Source }

func (brokenSource) Entry(kv.Key) (kv.Entry, bool, error) {
	return kv.Entry{}, false, errors.New("disk")
}

func TestStorageFailureCannotBeCaught(t *testing.T) {
	t.Parallel()
	both{
		`try { r.dedupe("k") } catch { console.log("caught") } finally { console.log("finally") } for (;;) {}`,
		`pcall(r.Dedupe, "k"); print("caught"); while true do end`,
	}.each(t, func(t *testing.T, chain *runtime.Chain, keys *runtimetest.Keys) {
		var tx kv.Tx
		tx.Begin(brokenSource{}, &keys.Locks, time.Now())
		defer tx.Release()
		result := chain.Run(runtimetest.Post(""), &tx)
		require.EqualError(t, tx.Err(), "disk")
		assert.Equal(t, event.Error, result.Decision)
		assert.Empty(t, printed(result))
	})
}

// Not parallel: it counts the process's goroutines.
func TestIdleWorkersRetire(t *testing.T) {
	workers := func() int {
		stacks := make([]byte, 1<<20)
		return strings.Count(string(stacks[:goruntime.Stack(stacks, true)]), "runtime.newCoroutine.func1(")
	}
	new(runtimetest.Keys).Run(runtimetest.Chain(t, "f.js", "1"), runtimetest.Post(""))
	require.Positive(t, workers())
	require.Eventually(t, func() bool { return workers() == 0 }, time.Minute, 100*time.Millisecond)
}
