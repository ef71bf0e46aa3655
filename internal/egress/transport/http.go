package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"
)

// maxIdle is how long a connection may rest and still be used. A close that crosses a request can look like a lost answer,
// so this stays below the idle time-out of any server.
const maxIdle = 500 * time.Millisecond

// HTTP is the direct transport: HTTP/1.1 over its own connections, since net/http respells headers and resends requests.
// The zero value is ready to use.
type HTTP struct {
	TLS   *tls.Config                           // nil: the system's roots
	Proxy func(*http.Request) (*url.URL, error) // nil: HTTP_PROXY, HTTPS_PROXY and NO_PROXY

	mu       sync.Mutex
	origins  map[string]*origin
	sessions tls.ClientSessionCache
	reaper   *time.Timer // set while there are origins
}

var _ Transport = (*HTTP)(nil)

// Available is always true.
func (*HTTP) Available() bool { return true }

// Send implements Transport.
func (h *HTTP) Send(ctx context.Context, request *Request) (*Response, error) {
	now := time.Now()
	deadline := now.Add(request.Timeout)
	to, c, err := h.take(request.Origin, now)
	if err != nil {
		return nil, NotSent(err)
	}
	if c != nil {
		response, err := h.exchange(ctx, to, c, request, deadline)
		if !errors.Is(err, errClosedFirst) {
			return response, err
		}
	}
	if c, err = to.dial(ctx, deadline); err != nil {
		return nil, NotSent(err)
	}
	return h.exchange(ctx, to, c, request, deadline)
}

// Close closes the idle connections. They close by themselves within a second anyway.
func (h *HTTP) Close() { h.reap(0) }

func (h *HTTP) exchange(ctx context.Context, to *origin, c *conn, request *Request, deadline time.Time) (*Response, error) {
	stop := func() bool { return true }
	if ctx.Done() != nil {
		stop = context.AfterFunc(ctx, c.abort)
	}
	response, reusable, err := c.exchange(request, to, deadline)
	if stop() && reusable {
		h.put(request.Origin, to, c)
	} else {
		c.abort()
	}
	if err != nil && !errors.Is(err, ErrNotSent) {
		err = fmt.Errorf("no answer: %w", err)
	}
	return response, err
}

// take returns the origin and, if it has one, a connection that has not rested too long.
func (h *HTTP) take(name string, now time.Time) (*origin, *conn, error) {
	for {
		to, c, err := h.pop(name)
		if c == nil || now.Sub(c.idleSince) < maxIdle {
			return to, c, err
		}
		c.abort()
	}
}

func (h *HTTP) pop(name string) (to *origin, c *conn, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if to = h.origins[name]; to == nil {
		to, err = h.newOrigin(name)
	} else if last := len(to.idle) - 1; last >= 0 {
		c = to.idle[last]
		to.idle = slices.Delete(to.idle, last, last+1)
	}
	return to, c, err
}

func (h *HTTP) put(name string, to *origin, c *conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.origins == nil {
		h.origins = map[string]*origin{}
	}
	if known := h.origins[name]; known != nil {
		to = known
	} else {
		h.origins[name] = to
	}
	c.idleSince = time.Now()
	to.idle = append(to.idle, c)
	if h.reaper == nil {
		h.reaper = time.AfterFunc(maxIdle, func() { h.reap(maxIdle) })
	}
}

// reap closes the connections that have rested for at least age, and forgets the origins that have none left.
func (h *HTTP) reap(age time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, to := range h.origins {
		to.idle = slices.DeleteFunc(to.idle, func(c *conn) bool {
			old := time.Since(c.idleSince) >= age
			if old {
				c.abort()
			}
			return old
		})
		if len(to.idle) == 0 {
			delete(h.origins, name)
		}
	}
	if len(h.origins) > 0 {
		h.reaper.Reset(maxIdle)
	} else if h.reaper != nil {
		h.reaper.Stop()
		h.reaper = nil
	}
}
