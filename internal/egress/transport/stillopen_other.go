//go:build !unix

package transport

import (
	"errors"
	"os"
	"time"
)

// writeIfOpen writes unless something has come on an idle connection. Anything at all means that the other side is closing it.
func (c *conn) writeIfOpen(body []byte, deadline time.Time) (open bool) {
	if err := c.socket.SetReadDeadline(time.Now().Add(time.Millisecond)); err != nil {
		return false
	}
	_, err := c.socket.Read(make([]byte, 1))
	if open = errors.Is(err, os.ErrDeadlineExceeded) && c.socket.SetReadDeadline(deadline) == nil; open {
		c.write(body)
	}
	return open
}
