package transport

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/event"
)

const ok = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

// listen serves each connection with handle, and returns the origin.
func listen(t *testing.T, handle func(net.Conn, *bufio.Reader)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			c, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer c.Close()
				handle(c, bufio.NewReader(c))
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	return "http://" + listener.Addr().String()
}

func readRequest(r *bufio.Reader) bool {
	request, err := http.ReadRequest(r)
	if err == nil {
		_, err = io.Copy(io.Discard, request.Body)
	}
	return err == nil
}

func client(t testing.TB) *HTTP {
	h := &HTTP{Proxy: func(*http.Request) (*url.URL, error) { return nil, nil }}
	t.Cleanup(h.Close)
	return h
}

func post(origin string) *Request {
	return &Request{Method: "POST", Origin: origin, Target: "/", Body: []byte("{}"), Timeout: 20 * time.Second, MaxAnswer: 100}
}

func TestWritesExactlyWhatItIsGiven(t *testing.T) {
	t.Parallel()
	var got bytes.Buffer
	done := make(chan struct{})
	origin := listen(t, func(c net.Conn, _ *bufio.Reader) {
		readRequest(bufio.NewReader(io.TeeReader(c, &got)))
		close(done)
		_, _ = io.WriteString(c, ok)
	})
	request := post(origin)
	request.Target = "/a%2Fb//c d?z=1&a=x+y&flag#"
	request.Headers = event.Headers{{Name: "x-GitHub-delivery", Value: "1"}, {Name: "A", Value: "é"}, {Name: "A", Value: ""},
		{Name: "Transfer-Encoding", Value: "chunked"}}
	_, err := client(t).Send(t.Context(), request)
	require.NoError(t, err)
	<-done
	assert.Equal(t, "POST /a%2Fb//c%20d?z=1&a=x+y&flag%23 HTTP/1.1\r\nHost: "+strings.TrimPrefix(origin, "http://")+
		"\r\nx-GitHub-delivery: 1\r\nA: é\r\nA: \r\nContent-Length: 2\r\n\r\n{}", got.String())
}

func TestRefusesToWriteABrokenHead(t *testing.T) {
	t.Parallel()
	var received atomic.Int64
	origin := listen(t, func(_ net.Conn, r *bufio.Reader) {
		n, _ := io.Copy(io.Discard, r)
		received.Add(n)
	})
	for _, change := range []func(*Request){
		func(r *Request) { r.Headers = event.Headers{{Name: "A", Value: "1\r\nB: 2"}} },
		func(r *Request) { r.Headers = event.Headers{{Name: "A B", Value: "1"}} },
		func(r *Request) { r.Method = "GET /other" },
		func(r *Request) { r.Origin = "ftp://127.0.0.1" },
	} {
		request := post(origin)
		change(request)
		_, err := client(t).Send(t.Context(), request)
		require.ErrorIs(t, err, ErrMalformed)
		require.ErrorIs(t, err, ErrNotSent)
	}
	assert.Zero(t, received.Load())
}

func TestReadsEveryFramingOfAnAnswer(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 100)
	for name, c := range map[string]struct {
		method, answer, body string
		status               int
		partial              bool
	}{
		"chunked":     {"POST", "HTTP/1.1 201 X\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n1\r\nb\r\n0\r\n\r\n", "ab", 201, false},
		"until close": {"POST", "HTTP/1.0 200 OK\r\n\r\nab", "ab", 200, false},
		"interim":     {"POST", "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: x\r\n\r\n" + ok, "ok", 200, false},
		"head":        {"HEAD", "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", "", 200, false},
		"big headers": {"POST", "HTTP/1.1 204 X\r\nX: " + strings.Repeat("y", 64<<10) + "\r\n\r\n", "", 204, false},
		"at limit":    {"POST", "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n" + long, long, 200, false},
		"over limit":  {"POST", "HTTP/1.1 200 OK\r\nContent-Length: 100000000\r\n\r\n" + long + "x", long, 200, true},
		"broken off":  {"POST", "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nab", "ab", 200, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			request := post(listen(t, func(conn net.Conn, r *bufio.Reader) {
				readRequest(r)
				_, _ = io.WriteString(conn, c.answer)
			}))
			request.Method = c.method
			response, err := client(t).Send(t.Context(), request)
			require.NoError(t, err)
			assert.Equal(t, []any{c.status, c.body, c.partial}, []any{response.Status, string(response.Body), response.Partial})
			assert.Empty(t, response.Headers.Get("Content-Length"))
		})
	}
}

func TestNeverResendsWhatWasRead(t *testing.T) {
	t.Parallel()
	for _, method := range []string{"GET", "PUT", "POST"} {
		for _, reset := range []bool{false, true} {
			var requests atomic.Int64
			origin := listen(t, func(c net.Conn, r *bufio.Reader) {
				for readRequest(r) && requests.Add(1) == 1 {
					_, _ = io.WriteString(c, ok)
				}
				if reset {
					_ = c.(*net.TCPConn).SetLinger(0)
				}
			})
			h, request := client(t), post(origin)
			request.Method, request.Body, request.Headers = method, nil, event.Headers{{Name: "Idempotency-Key", Value: "1"}}
			_, err := h.Send(t.Context(), request)
			require.NoError(t, err)
			_, err = h.Send(t.Context(), request)
			require.Error(t, err)
			require.NotErrorIs(t, err, ErrNotSent)
			assert.EqualValues(t, 2, requests.Load())
		}
	}
}

func TestTimeOutAfterSendingMayHaveActed(t *testing.T) {
	t.Parallel()
	request := post(listen(t, func(_ net.Conn, r *bufio.Reader) { _, _ = io.Copy(io.Discard, r) }))
	request.Timeout = time.Second
	_, err := client(t).Send(t.Context(), request)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.NotErrorIs(t, err, ErrNotSent)
}

func TestRefusedConnectionAndBadCertificateAreNotSent(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.NotFoundHandler())
	_, err := client(t).Send(t.Context(), post(server.URL))
	var certificate *tls.CertificateVerificationError
	require.ErrorAs(t, err, &certificate)
	require.ErrorIs(t, err, ErrNotSent)

	server.Close()
	_, err = client(t).Send(t.Context(), post(server.URL))
	require.ErrorIs(t, err, ErrNotSent)
}

// closesWhenIdle answers once, and closes the connection without notice when told to.
func closesWhenIdle(t *testing.T) (origin string, closeIdle func(), requests *atomic.Int64) {
	t.Helper()
	conns, requests := make(chan net.Conn, 2), &atomic.Int64{}
	origin = listen(t, func(c net.Conn, r *bufio.Reader) {
		conns <- c
		for readRequest(r) {
			requests.Add(1)
			_, _ = io.WriteString(c, ok)
		}
	})
	return origin, func() { _ = (<-conns).Close() }, requests
}

func TestClosedIdleConnectionIsNotUsed(t *testing.T) {
	t.Parallel()
	origin, closeIdle, requests := closesWhenIdle(t)
	h := client(t)
	_, err := h.Send(t.Context(), post(origin))
	require.NoError(t, err)
	closeIdle()
	_, err = h.Send(t.Context(), post(origin))
	require.NoError(t, err)
	assert.EqualValues(t, 2, requests.Load())
}

func TestWhatCameOnAnIdleConnectionIsNoAnswer(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has delivered to a loopback socket by the time that a write returns")
	}
	for _, secure := range []bool{false, true} {
		var requests atomic.Int64
		idle := make(chan net.Conn, 1)
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, _ = io.Copy(io.Discard, r.Body); requests.Add(1) == 1 {
				c, _, _ := http.NewResponseController(w).Hijack()
				_, _ = io.WriteString(c, ok)
				idle <- c
			}
		}))
		t.Cleanup(server.Close)
		h := client(t)
		if secure {
			server.StartTLS()
			h.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig
		} else {
			server.Start()
		}
		_, err := h.Send(t.Context(), post(server.URL))
		require.NoError(t, err)
		c := <-idle
		t.Cleanup(func() { _ = c.Close() })
		_, _ = io.WriteString(c, "HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n")

		response, err := h.Send(t.Context(), post(server.URL))
		require.NoError(t, err)
		assert.Equal(t, http.StatusOK, response.Status)
		assert.EqualValues(t, 2, requests.Load())
	}
}

func TestAQuietTLSConnectionIsUsedAgain(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.WriteString(w, "ok"); r.URL.Path == "/chunked" {
			_ = http.NewResponseController(w).Flush()
		}
	}))
	defer server.Close()
	h := client(t)
	h.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig
	to, _, err := h.take(server.URL, time.Now())
	require.NoError(t, err)
	deadline := time.Now().Add(20 * time.Second)
	c, err := to.dial(t.Context(), deadline)
	require.NoError(t, err)
	defer c.abort()
	for _, target := range []string{"/", "/chunked", "/"} {
		request := post(server.URL)
		request.Target = target
		response, reusable, err := c.exchange(request, to, deadline)
		require.NoError(t, err)
		assert.True(t, reusable && string(response.Body) == "ok", target)
		c.idleSince = time.Now()
	}
}

// corked sends what is written to it in one piece, at the next read.
type corked struct {
	net.Conn
	unsent bytes.Buffer
}

func (c *corked) Write(b []byte) (int, error)    { return c.unsent.Write(b) }
func (*corked) SetWriteDeadline(time.Time) error { return nil }
func (c *corked) Read(b []byte) (int, error) {
	_, _ = c.unsent.WriteTo(c.Conn)
	return c.Conn.Read(b)
}

func TestACloseNoticeBehindAnAnswerEndsTheConnection(t *testing.T) {
	t.Parallel()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		var answered, afterTheNotice atomic.Int64
		origin := listen(t, func(tcp net.Conn, _ *bufio.Reader) {
			c := tls.Server(&corked{Conn: tcp}, &tls.Config{Certificates: certified.TLS.Certificates, MaxVersion: version})
			r := bufio.NewReader(c)
			if !readRequest(r) {
				return
			}
			answered.Add(1)
			_, _ = io.WriteString(c, ok)
			if _ = c.CloseWrite(); readRequest(r) { // it awaits the client's notice, so no FIN follows
				afterTheNotice.Add(1)
			}
		})
		h := client(t)
		h.TLS = certified.Client().Transport.(*http.Transport).TLSClientConfig
		for range 2 {
			_, err := h.Send(t.Context(), post(strings.Replace(origin, "http", "https", 1)))
			require.NoError(t, err)
		}
		assert.EqualValues(t, 2, answered.Load())
		assert.Zero(t, afterTheNotice.Load())
	}
}

func TestCloseThatCrossesTheRequestIsNotSent(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells what the other side has acknowledged")
	}
	origin, closeIdle, requests := closesWhenIdle(t)
	to, _, err := client(t).take(origin, time.Now())
	require.NoError(t, err)
	deadline := time.Now().Add(20 * time.Second)
	c, err := to.dial(t.Context(), deadline)
	require.NoError(t, err)
	defer c.abort()
	_, _, err = c.exchange(post(origin), to, deadline)
	require.NoError(t, err)

	closeIdle() // as if it came just after the connection was found quiet
	_, _, err = c.exchange(post(origin), to, deadline)
	require.ErrorIs(t, err, errClosedFirst)
	assert.EqualValues(t, 1, requests.Load())
}

func TestSeesAnEarlyAnswerToALargeBody(t *testing.T) {
	t.Parallel()
	const size = 20 << 20
	release, read := make(chan struct{}), make(chan int64, 1)
	defer close(release)
	origin := listen(t, func(c net.Conn, r *bufio.Reader) {
		request, err := http.ReadRequest(r)
		if err == nil && request.URL.Path == "/refuse" {
			_, _ = io.WriteString(c, "HTTP/1.1 413 X\r\nContent-Length: 0\r\n\r\n")
			<-release
		} else if err == nil {
			_, _ = io.WriteString(c, ok)
			n, _ := io.Copy(io.Discard, request.Body)
			read <- n
		}
	})
	for target, status := range map[string]int{"/refuse": 413, "/accept": 200} {
		request := post(origin)
		request.Target, request.Body, request.Timeout = target, make([]byte, size), time.Hour
		response, err := client(t).Send(t.Context(), request)
		require.NoError(t, err)
		assert.Equal(t, status, response.Status)
	}
	assert.EqualValues(t, size, <-read, "a server that answers first still gets the whole body")
}

func TestCancelEndsASend(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	request := post(listen(t, func(_ net.Conn, r *bufio.Reader) {
		readRequest(r)
		cancel()
		_, _ = r.ReadByte()
	}))
	request.Timeout = time.Hour
	_, err := client(t).Send(ctx, request)
	require.Error(t, err)
	assert.NotErrorIs(t, err, ErrNotSent)
}

func TestReachesAnIPv6Address(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback")
	}
	config := &http.Server{Handler: http.NotFoundHandler(), ReadHeaderTimeout: time.Minute}
	server := &httptest.Server{Listener: listener, Config: config}
	server.Start()
	defer server.Close()
	response, err := client(t).Send(t.Context(), post(server.URL))
	require.NoError(t, err)
	assert.Equal(t, http.StatusNotFound, response.Status)
}

func TestSendsThroughAnHTTPProxy(t *testing.T) {
	t.Parallel()
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "secure"+r.Header.Get("Proxy-Authorization"))
	}))
	t.Cleanup(secure.Close)
	seen := make(chan string, 2)
	proxy, err := url.Parse(listen(t, func(c net.Conn, r *bufio.Reader) {
		request, err := http.ReadRequest(r)
		if err != nil {
			return
		}
		seen <- request.Method + " " + request.RequestURI + " " + request.Header.Get("Proxy-Authorization")
		if request.Method != http.MethodConnect {
			_, _ = io.WriteString(c, ok)
		} else if upstream, err := net.Dial("tcp", secure.Listener.Addr().String()); err == nil {
			defer upstream.Close()
			_, _ = io.WriteString(c, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(c, upstream) }()
			_, _ = io.Copy(upstream, r)
		}
	}))
	require.NoError(t, err)
	proxy.User = url.UserPassword("a", "b")
	h := client(t)
	h.Proxy, h.TLS = http.ProxyURL(proxy), secure.Client().Transport.(*http.Transport).TLSClientConfig

	address := secure.Listener.Addr().String()
	for origin, want := range map[string][2]string{
		"http://" + address:  {"ok", "POST http://" + address + "/ Basic YTpi"},
		"https://" + address: {"secure", "CONNECT " + address + " Basic YTpi"},
	} {
		response, err := h.Send(t.Context(), post(origin))
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{string(response.Body), <-seen})
	}
}

func TestAConnectionIsUsedAgainAfterAnEarlierRequestsDeadline(t *testing.T) {
	t.Parallel()
	origin, _, requests := closesWhenIdle(t)
	to, _, err := client(t).take(origin, time.Now())
	require.NoError(t, err)
	deadline := time.Now().Add(20 * time.Second)
	c, err := to.dial(t.Context(), deadline)
	require.NoError(t, err)
	defer c.abort()
	c.idleSince = time.Now()
	require.NoError(t, c.stream.SetDeadline(time.Unix(1, 0)))
	for range 2 {
		response, reusable, err := c.exchange(post(origin), to, deadline)
		require.NoError(t, err)
		assert.True(t, reusable && string(response.Body) == "ok")
	}
	assert.EqualValues(t, 2, requests.Load())
}

func TestTimeOutHoldsOnAConnectionThatIsUsedAgain(t *testing.T) {
	t.Parallel()
	var answered atomic.Bool
	h, request := client(t), post(listen(t, func(c net.Conn, r *bufio.Reader) {
		for readRequest(r) {
			if !answered.Swap(true) {
				_, _ = io.WriteString(c, ok)
			}
		}
	}))
	request.Timeout = time.Hour
	_, err := h.Send(t.Context(), request)
	require.NoError(t, err)
	request.Timeout = time.Second
	_, err = h.Send(t.Context(), request)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.NotErrorIs(t, err, ErrNotSent)
}
