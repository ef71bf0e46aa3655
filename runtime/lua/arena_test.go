package lua

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALargeArenaIsKeptOnlyWhileLargeRunsUseIt(t *testing.T) {
	t.Parallel()
	var a arena
	for range 3 {
		assert.True(t, a.fits(1<<20))
		for range mostSmallRuns {
			assert.True(t, a.fits(100))
		}
	}
	assert.False(t, a.fits(100))
}
