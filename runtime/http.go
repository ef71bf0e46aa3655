package runtime

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/wording"
	"github.com/hookonce/hookonce/internal/units"
)

// ErrNoAnswer is wrapped by the error of an outgoing call that failed on the way. Lua returns it rather than raising it.
var ErrNoAnswer = errors.New("no answer")

// ErrCallTimedOut is wrapped too if the call ran out of time.
var ErrCallTimedOut = errors.New("it timed out")

// net/http resends some requests when a reused connection fails, so only those that change nothing reuse one.
var (
	readTransport  = newTransport(true)
	writeTransport = newTransport(false)
)

func newTransport(reuse bool) *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DisableKeepAlives:      !reuse,
		MaxIdleConns:           64,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        30 * time.Second,
		TLSHandshakeTimeout:    maxCallTime,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

// exchange is one outgoing call with its outcome.
type exchange struct {
	method  string
	url     *url.URL
	headers event.Headers
	body    []byte
	timeout time.Duration
	// perMinute, unless it is zero, is how many such calls the route may make.
	perMinute int64

	took       time.Duration
	reply      event.Reply
	statusText string
	err        error
}

func (e *exchange) same(other *exchange) bool {
	return e.method == other.method && e.url.String() == other.url.String() &&
		slices.Equal(e.headers, other.headers) && bytes.Equal(e.body, other.body)
}

func (h *Host) httpRequest(call Call) (Value, error) {
	e, err := h.readExchange(call)
	if err != nil {
		return Value{}, err
	}
	if h.in.DryRun {
		return Value{}, errors.New("a dry run makes no outgoing calls")
	}
	if err := h.change(func() (err error) { e, err = h.perform(e); return err }); err != nil {
		return Value{}, err
	}
	status := NumberValue(float64(e.reply.Status))
	return Value{Kind: Record, Ref: []Field{
		{"status", status},
		{"statusCode", status},
		{"status_code", status},
		{"statusText", TextValue(e.statusText)},
		{"body", TextValue(View(e.reply.Body))},
		{"headers", Value{Kind: Headers, Ref: e.reply.Headers}},
	}}, e.err
}

func (h *Host) readExchange(call Call) (*exchange, error) {
	e, options := &exchange{}, call.Args[2]
	var methodErr, urlErr, timeoutErr error
	e.method, methodErr = readMethod(call.Args[0])
	e.url, urlErr = h.readURL(call.Args[1], h.field(options, "query"))
	e.timeout, timeoutErr = h.duration(h.field(options, "timeout"), "the timeout", defaultCallTimeout)
	err := cmp.Or(methodErr, urlErr, timeoutErr)
	if limit := h.field(options, "perMinute"); err == nil && !limit.absent() {
		e.perMinute, err = limit.integer("perMinute", 1, math.MaxInt32)
	}
	if headers := h.field(options, "headers"); headers.Kind == Record {
		for _, name := range h.script.Names(headers) {
			if err == nil {
				e.headers, err = withHeader(e.headers, TextValue(name), h.field(headers, name))
			}
		}
	}
	if body := h.field(options, "body"); err == nil && !body.absent() {
		var isJSON bool
		if e.body, isJSON, err = h.content(body, "the body"); isJSON {
			e.headers = withDefault(e.headers, "Content-Type", jsonType)
		}
	}
	e.headers = withDefault(e.headers, "User-Agent", "hookonce")
	return e, err
}

// readURL never quotes the URL, which may hold a secret.
func (h *Host) readURL(address, query Value) (*url.URL, error) {
	text, _ := address.scalar()
	target, err := url.Parse(text)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, errors.New("the second argument must be a whole http or https URL")
	}
	pairs := []string{target.RawQuery}
	if query.Kind == Record {
		for _, name := range h.script.Names(query) {
			value, err := h.field(query, name).text("the query parameter " + name)
			if err != nil {
				return nil, err
			}
			pairs = append(pairs, url.QueryEscape(name)+"="+url.QueryEscape(value))
		}
	} else if text, _ := query.scalar(); text != "" {
		pairs = append(pairs, strings.TrimPrefix(text, "?"))
	}
	target.RawQuery, err = readTarget(TextValue(strings.TrimPrefix(strings.Join(pairs, "&"), "&")), "the query")
	return target, err
}

// perform returns the outcome that an earlier attempt at this run recorded, or else makes the call and records it.
func (h *Host) perform(e *exchange) (*exchange, error) {
	if h.in.Scheduled != nil {
		if h.overRation(e) {
			return e, nil
		}
		return h.performScheduled(e)
	}
	history := &h.in.history
	timeLeft, bytesLeft := maxCallTime, maxAnswerBytes
	for i, earlier := range history.calls {
		if !h.replay.used[i] && earlier.same(e) {
			h.replay.used[i] = true
			return earlier, nil
		}
		timeLeft, bytesLeft = timeLeft-earlier.took, bytesLeft-len(earlier.reply.Body)
	}
	if h.in.secondRun {
		return nil, errors.New("the first run did not make this call")
	}
	if len(history.calls) == maxCalls || timeLeft <= 0 {
		return nil, fmt.Errorf("one run may make %d calls, in %s altogether", maxCalls, units.FormatDuration(maxCallTime))
	}
	if err := cmp.Or(h.worker.wait(h.tx.Confirm), h.tx.Err()); err != nil {
		return nil, err
	}
	if h.overRation(e) {
		return e, nil
	}
	e.timeout = min(cmp.Or(e.timeout, timeLeft), timeLeft)
	if err := h.worker.wait(func() { e.send(context.Background(), h.transport(e.method), bytesLeft) }); err != nil {
		return nil, err
	}
	h.replay.used[len(history.calls)] = true
	history.calls = append(history.calls, e)
	return e, nil
}

// overRation answers a call that is past its perMinute, as a server would.
func (h *Host) overRation(e *exchange) bool {
	if e.perMinute == 0 || h.chain.workers.calls.take(time.Now(), e.perMinute) {
		return false
	}
	e.reply.Status, e.statusText = http.StatusTooManyRequests, http.StatusText(http.StatusTooManyRequests)
	return true
}

func (h *Host) transport(method string) http.RoundTripper {
	switch {
	case h.chain.HTTP != nil:
		return h.chain.HTTP
	case method == http.MethodGet || method == http.MethodHead:
		return readTransport
	default:
		return writeTransport
	}
}

func (e *exchange) send(ctx context.Context, transport http.RoundTripper, sizeLimit int) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	err := e.roundTrip(ctx, transport, sizeLimit)
	if e.took = time.Since(start); err == nil {
		return
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("%w after %s", ErrCallTimedOut, units.FormatDuration(e.timeout))
	}
	e.reply, e.err = event.Reply{}, fmt.Errorf("%w from %s: %w", ErrNoAnswer, e.url.Host, wording.Network(err))
}

func (e *exchange) roundTrip(ctx context.Context, transport http.RoundTripper, sizeLimit int) error {
	request, err := http.NewRequestWithContext(ctx, e.method, e.url.String(), bytes.NewReader(e.body))
	if err != nil {
		return errors.New("the URL is malformed")
	}
	if user := e.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for _, header := range e.headers {
		request.Header.Set(header.Name, header.Value)
	}
	request.Host = e.headers.Get("Host")
	// The transport alone follows no redirect, and never quotes the URL or a Location in its errors.
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	e.reply.Status = response.StatusCode
	_, e.statusText, _ = strings.Cut(response.Status, " ")
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		for _, value := range response.Header[name] {
			e.reply.Headers = append(e.reply.Headers, event.Header{Name: name, Value: value})
		}
	}
	e.reply.Body, err = io.ReadAll(io.LimitReader(response.Body, int64(sizeLimit)+1))
	if err == nil && len(e.reply.Body) > sizeLimit {
		err = fmt.Errorf("one run may read at most %s of answers", units.FormatSize(maxAnswerBytes))
	}
	return err
}
