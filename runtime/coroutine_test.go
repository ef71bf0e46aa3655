package runtime

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

// The bubble fails the test if any goroutine remains.
func TestWorkThatIsLeftBehindLeavesNoGoroutine(t *testing.T) {
	t.Parallel()
	for _, endsAtOnce := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			letGo, ended := make(chan struct{}), make(chan struct{})
			var c *coroutine
			c = newCoroutine(func() bool {
				defer close(ended)
				if c.leaveBehind(); !endsAtOnce {
					<-letGo
				}
				return false
			})
			c.run()
			synctest.Wait()
			select {
			case <-ended:
				assert.True(t, endsAtOnce)
			default:
				assert.False(t, endsAtOnce)
			}
			close(letGo)
		})
	}
}
