package server

import (
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// RelaxTimers lets the kernel end this process's sleeps up to a millisecond late. Under load Go's monitor thread otherwise
// wakes ten thousand times a second, and takes threads' work away in the middle of short writes. That thread takes the setting
// only from a new start, so the program is run again in place: call this before anything else.
//
// It leaves alone a slack that somebody chose, and a single core, where the monitor is what keeps requests moving during a sync.
func RelaxTimers() {
	const usual, relaxed, mark = 50 * time.Microsecond, time.Millisecond, "HOOKONCE_TIMERS_RELAXED"
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	slack, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	if time.Duration(slack) != usual || runtime.GOMAXPROCS(0) < 2 || os.Getenv(mark) != "" {
		return
	}
	if path, err := os.Executable(); err == nil && unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(relaxed), 0, 0, 0) == nil {
		_ = unix.Exec(path, os.Args, append(os.Environ(), mark+"=1")) // if it fails, this start goes on
	}
}
