package transport

import "golang.org/x/sys/unix"

// unacknowledged is how many of the bytes written the other side's TCP has not acknowledged, or zero if that is not known.
func (s *countingSocket) unacknowledged() (count int) {
	_ = s.raw.Control(func(fd uintptr) {
		if queued, err := unix.IoctlGetUint32(int(fd), unix.SIOCOUTQ); err == nil {
			count = int(queued)
		}
	})
	return count
}
