// Package socket makes TCP connections cheaper for many small exchanges.
package socket

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// Listener makes each connection of a TCP listener Quick.
func Listener(tcp net.Listener) net.Listener { return listener{tcp} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return Quick(conn), nil
}

// Quick returns a connection that behaves the same and costs less. It goes beneath any TLS.
func Quick(conn net.Conn) net.Conn {
	s := &socket{Conn: conn, writer: quickWriter(conn)}
	s.reading.arm, s.writing.arm = conn.SetReadDeadline, conn.SetWriteDeadline
	return s
}

// socket is a connection whose deadlines cost next to nothing to put off, as a server does three times for each request.
type socket struct {
	net.Conn
	writer           io.Writer
	reading, writing deadline
}

func (s *socket) Read(p []byte) (int, error) {
	for {
		if n, err := s.Conn.Read(p); err == nil || !s.reading.cameEarly(err) {
			return n, err
		}
	}
}

func (s *socket) Write(p []byte) (written int, _ error) {
	for {
		n, err := s.writer.Write(p[written:])
		if written += n; err == nil || !s.writing.cameEarly(err) {
			return written, err
		}
	}
}

func (s *socket) SetReadDeadline(t time.Time) error  { return s.reading.set(t) }
func (s *socket) SetWriteDeadline(t time.Time) error { return s.writing.set(t) }
func (s *socket) SetDeadline(t time.Time) error {
	return errors.Join(s.reading.set(t), s.writing.set(t))
}

// deadline keeps the connection's timer no later than the time wanted, and moves it on only once it has gone off.
type deadline struct {
	arm func(time.Time) error

	mu            sync.Mutex
	wanted, armed time.Time // zero: never
}

func (d *deadline) set(t time.Time) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.wanted = t; t.IsZero() || !d.armed.IsZero() && !t.Before(d.armed) {
		return nil
	}
	d.armed = t
	return d.arm(t)
}

// cameEarly reports whether err is the timer going off before the time wanted, to which it is then set.
func (d *deadline) cameEarly(err error) bool {
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.wanted.IsZero() && !time.Now().Before(d.wanted) {
		return false
	}
	d.armed = d.wanted
	return d.arm(d.wanted) == nil
}
