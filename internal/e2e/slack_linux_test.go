package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/e2e/harness"
)

func TestEveryThreadOfAServerHasRelaxedTimersUnlessItHasOneCore(t *testing.T) {
	t.Parallel()
	if own, _ := os.ReadFile("/proc/self/timerslack_ns"); string(own) != "50000\n" {
		t.Skip("the timer slack here is not the usual one")
	}
	for cores, want := range map[string]string{"1": "50000\n", "2": "1000000\n"} {
		node := harness.StartOnOnePort(t, "GOMAXPROCS="+cores)
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", node.PID()))
		require.NoError(t, err)
		for _, thread := range threads {
			slack, err := os.ReadFile("/proc/" + thread.Name() + "/timerslack_ns")
			if os.IsPermission(err) {
				t.Skip("reading another process's timer slack takes CAP_SYS_NICE")
			}
			require.Equal(t, want, string(slack))
		}
	}
}
