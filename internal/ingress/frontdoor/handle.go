package frontdoor

import (
	"errors"
	"io"
	"net/http"
	"runtime/debug"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/ingress/intake"
	"github.com/hookonce/hookonce/internal/units"
)

// maxServiceBody bounds the body of a request that is not for a route.
const maxServiceBody = 1 << 20

// exchange is one request on its way through the front door.
type exchange struct {
	intake.Request
	ctx      *fasthttp.RequestCtx
	service  Service      // what answers in place of a Route
	mount    http.Handler // or this
	limit    int64        // on the body
	allowed  bool         // by the route's allow-list
	bodyRead bool
	claim    claim
}

var spareExchanges = sync.Pool{New: func() any { return new(exchange) }}

func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	x := s.open(ctx)
	if x.Route == nil && s.Upgrades[x.Path] != nil {
		x.upgrade(s.Upgrades[x.Path])
		return
	}
	reply := s.answer(x)
	if x.mount != nil && x.bodyRead {
		s.serveMount(x)
	} else {
		x.writeReply(reply)
	}
	x.claim.release()
	if !x.bodyRead && hasBody(ctx) {
		replyAndHangUp(ctx)
	}
	if x.Route != nil { // a mount's answer may still be streaming
		*x = exchange{}
		spareExchanges.Put(x)
	}
}

func hasBody(ctx *fasthttp.RequestCtx) bool {
	size := ctx.Request.Header.ContentLength()
	return size > 0 || size == -1 // chunked
}

func (s *Server) answer(x *exchange) (reply event.Reply) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error("a request hit a bug in hookonce; please report it", "panic", cause, "stack", string(debug.Stack()))
			reply = s.refused(event.Reply{Status: http.StatusInternalServerError})
		}
	}()
	if refusal, refused := s.screen(x); refused {
		return refusal
	}
	if counted, refused := s.crowd.enter(x.claim.route); refused {
		x.ctx.SetConnectionClose()
		return s.refused(comeBack("too many requests to this route are in progress"))
	} else if counted {
		defer s.crowd.leave(x.claim.route)
	}
	if err := x.readBody(); err != nil {
		return s.refuseBody(x, err)
	}
	if x.service != nil {
		return x.service(&x.Request.Request)
	}
	if x.mount != nil { // it writes its own
		return event.Reply{}
	}
	if x.Gzipped() {
		var err error
		x.claim.settle()
		if x.Decoded, err = x.DecodedBody(x.limit, x.claim.reserve); err != nil {
			return s.refuseBody(x, err)
		}
	}
	outcome, err := s.Intake.Accept(&x.Request)
	if err != nil {
		s.failures.Do(func() { s.Log.Error("answering 503: events cannot be stored", "route", x.Route.Name, "error", err) })
		return s.refused(comeBack("the event could not be stored"))
	}
	if e := outcome.Event; e.AwaitsAnswer() {
		return s.Await(s.waits, e, &x.Request.Request)
	}
	outcome.Recycle()
	return outcome.Reply
}

// screen makes the checks that need no body.
func (s *Server) screen(x *exchange) (refusal event.Reply, refused bool) {
	switch {
	case x.Route == nil && x.service == nil && x.mount == nil:
		s.Log.Debug("no such route", "path", x.Path[:min(len(x.Path), 100)], "from", x.IP)
		if s.Unrouted != nil {
			s.Unrouted(&x.Request.Request)
		}
		return s.refused(event.TextReply(http.StatusNotFound, "no such route")), true
	case x.Route != nil && !x.allowed:
		return s.Intake.Refuse(&x.Request, http.StatusForbidden, "the sender's address is not allowed"), true
	case x.Route != nil && event.ClimbsOut(x.Path):
		return s.Intake.Refuse(&x.Request, http.StatusBadRequest, `the path has a ".." segment`), true
	case x.handlesCORS() && intake.IsPreflight(&x.Request.Request):
		return x.preflightReply(), true
	case int64(x.ctx.Request.Header.ContentLength()) > x.limit:
		return s.refuseBody(x, event.ErrTooLarge), true
	}
	return event.Reply{}, false
}

// headerReceived sends an oversized request to expect, the one hook that runs before fasthttp reads any of a body.
func (s *Server) headerReceived(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	if int64(header.ContentLength()) > s.Routes.Load().Config.Limits.Body {
		header.Set("Expect", "100-continue")
	}
	return fasthttp.RequestConfig{}
}

// expect turns a request away before the sender uploads a body that would be refused.
func (s *Server) expect(ctx *fasthttp.RequestCtx) int {
	x := s.open(ctx)
	refusal, refused := s.screen(x)
	if !refused {
		return http.StatusContinue
	}
	x.writeReply(refusal)
	replyAndHangUp(ctx)
	return refusal.Status
}

func (x *exchange) readBody() (err error) {
	if hasBody(x.ctx) {
		x.Body, err = event.ReadBody(x.ctx.RequestBodyStream(), x.ctx.Request.Header.ContentLength(), x.limit, x.claim.reserve)
	}
	x.bodyRead = err == nil
	return err
}

func (s *Server) refuseBody(x *exchange, err error) event.Reply {
	switch {
	case errors.Is(err, event.ErrNoRoom):
		return s.refused(comeBack("too many large requests are in progress"))
	case errors.Is(err, event.ErrTooLarge) && x.Route == nil:
		return s.refused(event.TextReply(http.StatusRequestEntityTooLarge, "the body is larger than "+units.FormatSize(x.limit)))
	case errors.Is(err, event.ErrTooLarge):
		reason := err.Error() + " (" + units.FormatSize(x.limit) + ")"
		return s.Intake.Refuse(&x.Request, http.StatusRequestEntityTooLarge, reason)
	case x.bodyRead && errors.Is(err, io.ErrUnexpectedEOF):
		return s.Intake.Refuse(&x.Request, http.StatusBadRequest, "the gzip body is cut short")
	case x.bodyRead:
		return s.Intake.Refuse(&x.Request, http.StatusBadRequest, "the body is marked as gzip but is not valid gzip")
	case isTimeout(err):
		return s.refused(tooSlow())
	default:
		return s.refused(event.TextReply(http.StatusBadRequest, "the body is cut short"))
	}
}
