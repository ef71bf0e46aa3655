package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"

	"github.com/hookonce/hookonce/internal/socket"
)

const (
	// maxHead bounds the status line and headers of an answer, interim answers included.
	maxHead = 1 << 20
	// smallBody is the largest body that is copied behind its headers and sent in one write.
	smallBody = 32 << 10
)

var errClosedFirst = NotSent(errors.New("the destination closed the connection before the request reached it"))

// conn is one connection, used by one request at a time.
type conn struct {
	socket    countingSocket
	stream    net.Conn // socket, or TLS over it
	limit     io.LimitedReader
	reader    *bufio.Reader
	out       []byte
	writtenAt time.Time  // when the request's last byte was; valid once the writing has ended
	writing   chan error // set while a large body is being written
	writeErr  error
	idleSince time.Time // zero until it has been used
}

// countingSocket counts the bytes that the kernel has taken.
type countingSocket struct {
	net.Conn
	raw     syscall.RawConn
	written int
	muted   bool // reads time out at once, without a system call
}

func (s *countingSocket) Read(b []byte) (int, error) {
	if s.muted {
		return 0, os.ErrDeadlineExceeded
	}
	return s.Conn.Read(b)
}

func (s *countingSocket) Write(b []byte) (int, error) {
	n, err := s.Conn.Write(b)
	s.written += n
	return n, err
}

func newConn(tcp *net.TCPConn) (*conn, error) {
	raw, err := tcp.SyscallConn()
	c := &conn{socket: countingSocket{Conn: socket.Quick(tcp), raw: raw}}
	c.stream, c.limit.R = &c.socket, &c.socket
	c.reader = bufio.NewReader(&c.limit)
	return c, err
}

// secure starts TLS, unless config is nil.
func (c *conn) secure(ctx context.Context, config *tls.Config) error {
	if config == nil {
		return nil
	}
	client := tls.Client(c.stream, config)
	c.stream, c.limit.R = client, client
	if err := client.HandshakeContext(ctx); err != nil {
		return fmt.Errorf("TLS handshake: %w", err)
	}
	return nil
}

// abort closes the socket without waiting for anything.
func (c *conn) abort() { _ = c.socket.Close() }

// exchange sends a request and reads its answer.
func (c *conn) exchange(request *Request, to *origin, deadline time.Time) (response *Response, reusable bool, err error) {
	if c.out, err = appendHead(c.out[:0], request, to); err != nil {
		return nil, false, err
	}
	if err := c.stream.SetDeadline(deadline); err != nil {
		return nil, false, NotSent(err)
	}
	c.socket.written, c.limit.N = 0, maxHead
	if c.idleSince.IsZero() {
		c.write(request.Body)
	} else if !c.writeIfOpen(request.Body, deadline) {
		return nil, false, errClosedFirst
	}

	// The answer is read even after a failed write: a server may refuse a request without reading all of it.
	_, firstErr := c.reader.Peek(1)
	answeredAt := time.Now()
	if err = firstErr; err == nil {
		response, reusable, err = c.readAnswer(request)
	}
	if err != nil {
		_ = c.finishWrite(true)
		if c.socket.written == 0 || errors.Is(firstErr, io.EOF) && c.socket.unacknowledged() >= c.socket.written {
			// An orderly close acknowledges all that its sender had received, and this one acknowledged nothing.
			err = errClosedFirst
		}
		return nil, false, err
	}
	writeErr := c.finishWrite(response.Status >= http.StatusMultipleChoices)
	response.Waited = max(answeredAt.Sub(c.writtenAt), time.Nanosecond)
	return response, reusable && writeErr == nil && c.nothingFollows(), nil
}

// nothingFollows reports whether the answer was the last of what has been read from the socket. TLS may hold more, such as a
// notice of closing, which the check of an idle socket cannot see.
func (c *conn) nothingFollows() bool {
	c.socket.muted = true
	_, err := c.reader.Peek(1)
	c.socket.muted = false
	return errors.Is(err, os.ErrDeadlineExceeded)
}

func (c *conn) readAnswer(request *Request) (response *Response, reusable bool, err error) {
	arrived, _ := c.reader.Peek(c.reader.Buffered())
	if response = plainAnswer(arrived, request); response != nil {
		_, err = c.reader.Discard(len(arrived))
		return response, true, err
	}
	head, err := readHead(c.reader, request.Method) // never closed, which would read it all
	if err != nil {
		return nil, false, err
	}
	c.limit.N = math.MaxInt64
	response = readBody(head, request.MaxAnswer)
	return response, !head.Close && !response.Partial && head.StatusCode >= http.StatusOK, nil
}

// write sends the head in c.out and the body. A large body goes in the background, so that an early answer is seen.
func (c *conn) write(body []byte) {
	if len(body) <= smallBody {
		c.out, c.writtenAt = append(c.out, body...), time.Now()
		_, c.writeErr = c.stream.Write(c.out)
		return
	}
	done := make(chan error, 1)
	c.writing = done
	go func() {
		_, err := c.stream.Write(c.out)
		if err == nil {
			_, err = c.stream.Write(body)
		}
		c.writtenAt = time.Now()
		done <- err
	}()
}

// finishWrite waits for the writing to end, after cutting it short if asked to.
func (c *conn) finishWrite(interrupt bool) error {
	if c.writing != nil {
		if interrupt {
			_ = c.stream.SetWriteDeadline(time.Unix(1, 0))
		}
		c.writeErr, c.writing = <-c.writing, nil
	}
	return c.writeErr
}
