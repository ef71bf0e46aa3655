package runtime

import "iter"

// coroutine does a piece of work, again and again, on a stack of its own, so that its caller can be sent on without it.
// The two pass the thread straight to each other. Over channels, each pass would also wake an idle thread to look for work.
type coroutine struct {
	next     func() (leftBehind, ok bool)
	stop     func()
	yield    func(leftBehind bool) bool
	returned chan struct{} // closed when the yield of leaveBehind has returned
}

// newCoroutine takes work that reports false if, and only if, leaveBehind is called for it.
func newCoroutine(work func() (awaited bool)) *coroutine {
	c := &coroutine{returned: make(chan struct{})}
	c.next, c.stop = iter.Pull(func(yield func(bool) bool) {
		for c.yield = yield; work(); {
			if !yield(false) {
				return
			}
		}
		<-c.returned // a sequence must not end while its yield is in use
	})
	return c
}

// run returns when the work has ended or been left behind.
func (c *coroutine) run() {
	if leftBehind, _ := c.next(); leftBehind {
		go c.stop() // it waits for the work
	}
}

// leaveBehind has run return, by yielding in the work's place. The coroutine ends when the work does.
func (c *coroutine) leaveBehind() {
	go func() {
		c.yield(true)
		close(c.returned)
	}()
}

// retire ends a coroutine that is not running.
func (c *coroutine) retire() { c.stop() }
