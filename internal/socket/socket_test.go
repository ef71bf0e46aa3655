package socket

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func connect(t *testing.T) (ours, theirs net.Conn) {
	t.Helper()
	tcp, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer tcp.Close()
	theirs, err = new(net.Dialer).DialContext(t.Context(), "tcp", tcp.Addr().String())
	require.NoError(t, err)
	ours, err = Listener(tcp).Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = ours.Close(), theirs.Close() })
	return ours, theirs
}

func TestOnlyTheLatestDeadlineCounts(t *testing.T) {
	t.Parallel()
	ours, theirs := connect(t)
	random := rand.New(rand.NewPCG(1, 2))
	past, future, never := time.Unix(1, 0), time.Now().Add(time.Hour), time.Time{}
	for range 300 {
		var latest time.Time
		for range 1 + random.IntN(3) {
			latest = []time.Time{past, time.Now(), future, never}[random.IntN(4)]
			require.NoError(t, ours.SetDeadline(latest))
		}
		_, err := theirs.Write([]byte{1})
		require.NoError(t, err)
		_, readErr := ours.Read(make([]byte, 1))
		_, writeErr := ours.Write([]byte{1})
		for _, err := range []error{readErr, writeErr} {
			if latest.IsZero() || latest.Equal(future) {
				require.NoError(t, err)
			} else {
				require.ErrorIs(t, err, os.ErrDeadlineExceeded)
				require.True(t, os.IsTimeout(err))
			}
		}
	}
}

func TestAWaitEndsAtTheDeadlineThatWasPutOff(t *testing.T) {
	t.Parallel()
	ours, _ := connect(t)
	later := time.Now().Add(50 * time.Millisecond)
	require.NoError(t, ours.SetReadDeadline(time.Now().Add(5*time.Millisecond)))
	require.NoError(t, ours.SetReadDeadline(later))
	_, err := ours.Read(make([]byte, 1))
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.False(t, time.Now().Before(later))
}

func TestALargeReplyArrivesWholeAcrossAnEarlierDeadline(t *testing.T) {
	t.Parallel()
	ours, theirs := connect(t)
	reply := make([]byte, 12<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(reply)
	require.NoError(t, ours.SetWriteDeadline(time.Now().Add(10*time.Millisecond)))
	require.NoError(t, ours.SetWriteDeadline(time.Now().Add(time.Hour)))
	go func() {
		n, err := ours.Write(reply)
		assert.NoError(t, err)
		assert.Len(t, reply, n)
		assert.NoError(t, ours.Close())
	}()
	time.Sleep(30 * time.Millisecond) // the socket fills, and the first deadline passes
	received, err := io.ReadAll(theirs)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(reply, received))
}

func TestWritingToACallerWhoLeftFails(t *testing.T) {
	t.Parallel()
	ours, theirs := connect(t)
	require.NoError(t, theirs.Close())
	reply := make([]byte, 12<<20)
	n, err := ours.Write(reply)
	require.Error(t, err)
	assert.False(t, os.IsTimeout(err))
	assert.Less(t, n, len(reply))
}
