//go:build unix

package transport

import (
	"syscall"
	"time"
)

// writeIfOpen writes unless something has come on an idle connection. Anything at all means that the other side is closing it.
//
// Having just found nothing to read, it then waits until there is something, which spares a read that would find the same.
func (c *conn) writeIfOpen(body []byte, _ time.Time) (open bool) {
	w := &checkedWrite{conn: c, body: body}
	// After an error the next read finds the cause, or that the deadline has been put off.
	if _ = c.socket.raw.Read(w.step); !w.checked {
		_ = c.socket.raw.Control(func(fd uintptr) { w.step(fd) })
	}
	return w.open
}

type checkedWrite struct {
	conn          *conn
	body          []byte
	checked, open bool
}

// step reports false to be called again once there is something to read.
func (w *checkedWrite) step(fd uintptr) (done bool) {
	if w.checked {
		return true
	}
	var b [1]byte
	_, err := syscall.Read(int(fd), b[:])
	if w.checked, w.open = true, err == syscall.EAGAIN; w.open {
		w.conn.write(w.body)
	}
	return !w.open
}
