//go:build (amd64 || arm64) && !race

package socket

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// maxSend keeps one system call short, since the Go scheduler cannot interrupt it.
const maxSend = 256 << 10

// quickWriter writes without telling the Go scheduler of each system call. A send never blocks, but it runs the whole network
// stack, so the scheduler often takes the thread for blocked and wakes another in its place.
//
// Reads must stay ordinary calls: in an idle process, they are what wakes the thread that preempts runaway scripts.
// The race detector needs ordinary writes too, since it orders a read after the write that it saw.
func quickWriter(conn net.Conn) io.Writer {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	s := &sender{raw: raw}
	s.boundSend = s.send
	return s
}

// sender holds a write's state, which a closure would allocate.
type sender struct {
	raw       syscall.RawConn
	boundSend func(fd uintptr) bool

	mu      sync.Mutex
	unsent  []byte
	failure error
}

func (s *sender) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsent, s.failure = p, nil
	err := s.raw.Write(s.boundSend)
	if err == nil {
		err = s.failure
	}
	sent := len(p) - len(s.unsent)
	s.unsent = nil
	return sent, err
}

// send reports false if it must be called again once the socket has room.
func (s *sender) send(fd uintptr) (done bool) {
	for len(s.unsent) > 0 {
		size := uintptr(min(len(s.unsent), maxSend))
		n, _, errno := syscall.RawSyscall6(syscall.SYS_SENDTO, fd, uintptr(unsafe.Pointer(&s.unsent[0])), size, syscall.MSG_NOSIGNAL, 0, 0)
		switch errno {
		case 0:
			s.unsent = s.unsent[n:]
		case syscall.EINTR:
		case syscall.EAGAIN:
			return false
		default:
			s.failure = &net.OpError{Op: "write", Net: "tcp", Err: os.NewSyscallError("sendto", errno)}
			return true
		}
	}
	return true
}
