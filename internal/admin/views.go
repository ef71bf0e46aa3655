package admin

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/operate/actions"
	"github.com/hookonce/hookonce/runtime"
)

const maxReplyShown = 64 << 10

func idText(id event.ID) string {
	if id.IsZero() {
		return ""
	}
	return id.String()
}

// clip cuts text to at most limit bytes, at a whole character. Mask first: a secret that is cut is not recognised.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// summaries reads each duplicate's original, once, to compare their bodies.
func (s *Server) summaries(c *call, events []*event.Event) []api.Event {
	return s.currentSummaries(s.current(c), events)
}

// currentSummaries is for a call that has been current since the events were read.
func (s *Server) currentSummaries(c *call, events []*event.Event) []api.Event {
	originals := map[event.ID]*event.Event{{}: nil}
	for _, e := range events {
		originals[e.ID] = e
	}
	return convert(events, func(e *event.Event) api.Event {
		original, known := originals[e.Original]
		if !known {
			original, _ = c.event(e.Original) // gone or unreadable: there is nothing to compare with
			originals[e.Original] = original
		}
		view := s.aboutReason(c, e).summary(e, original)
		if e.Waiting() {
			s.describeWait(&view, e)
		}
		return view
	})
}

func (c *call) summary(e, original *event.Event) api.Event {
	key := c.keyRef(e.Key)
	view := api.Event{
		State: actions.StateOf(e).String(),
		ID:    e.ID.String(), Route: e.Route, Source: e.Source.String(), Status: e.Status().String(), Reason: c.text(e.Reason),
		Key: key.Key, KeyAlias: key.Alias, KeyStore: key.Store,
		ReceivedAt: e.ReceivedAt().UTC(), UpdatedAt: e.UpdatedAt.UTC(),
		Method: e.Method, BodySize: e.BodySize, ReplyStatus: e.ToldStatus(), Original: c.link(e.Original),
		Parent: idText(e.Parent), Warned: e.Warned, Truncated: e.Truncated, Erased: e.Erased,
		// An item of a batch is never the same as a whole request, so they are not compared.
		BodyDiffers: original != nil && original.Parent.IsZero() &&
			original.BodyHash != e.BodyHash,
	}
	describeTiming(&view, e)
	if view.Class = e.Class().Word(); e.Class() == event.ClassRejected && e.Reason == runtime.ReasonSplit {
		view.Class = runtime.ReasonSplit
	}
	for i := range e.Deliveries {
		d := &e.Deliveries[i]
		view.Attempts += d.AttemptCount
		if d.Status == e.Status() && !d.Status.Finished() {
			last := orZero(d.LastAttempt())
			view.Hint = c.text(cmp.Or(d.Note, last.Hint, last.Error))
		}
	}
	return view
}

func (c *call) headers(headers event.Headers) []api.Header {
	if !c.reveal {
		headers = c.mask.Headers(headers)
	}
	return convert(headers, func(h event.Header) api.Header { return api.Header{Name: h.Name, Value: h.Value} })
}

func (c *call) request(r *event.Request) api.Request {
	return api.Request{
		Method: r.Method, Path: c.text(r.Path), Query: c.query(r.Query), Headers: c.headers(r.Headers),
		ContentType: c.text(r.Headers.Get("Content-Type")), BodySize: len(r.Body),
	}
}

func (c *call) outgoing(r, received *event.Request) *api.Request {
	view := c.request(r)
	view.BodyChanged = !bytes.Equal(r.Body, received.Body)
	return &view
}

func (c *call) reply(r *event.Reply) api.Reply {
	return api.Reply{Status: r.Status, Headers: c.headers(r.Headers), Body: clip(c.text(string(r.Body)), maxReplyShown)}
}

func (c *call) step(step event.Step) api.Step {
	view := api.Step{
		Function: step.Function, Outcome: "passed", Error: c.text(step.Error), Line: step.Line,
		Console: convert(step.Console, func(line event.ConsoleLine) api.ConsoleLine {
			return api.ConsoleLine{Level: line.Level, Text: c.text(line.Text)}
		}),
		Keys: convert(step.Keys, func(use event.KeyUse) api.KeyUse {
			return api.KeyUse{KeyRef: c.keyRef(use.Key), Found: use.Found, Written: use.Written, Deleted: use.Deleted}
		}),
	}
	if step.Error != "" {
		view.Outcome = "error"
	} else if step.Stopped {
		view.Outcome = "stopped"
	}
	return view
}

func (c *call) delivery(routeName string, d event.Delivery) api.Delivery {
	view := api.Delivery{
		Destination: d.Destination, Removed: true, Status: d.Status.String(), InFlight: d.InFlight, Behind: idText(d.Behind),
		Note: c.text(d.Note), ExternalID: c.text(d.ExternalID), KeysReleased: len(d.Released) > 0,
		AttemptCount: d.AttemptCount, Attempts: convert(d.Attempts, c.attempt),
	}
	if route := c.table.Route(routeName); route != nil {
		if destination := route.Destination(d.Destination); destination != nil {
			view.URL, view.Removed = c.destinationURL(destination), false
		}
	}
	if d.Status == event.Pending && d.Queued && !d.InFlight {
		view.NextAt = d.Due.UTC()
	}
	return view
}

func (c *call) destinationURL(destination *config.Destination) string {
	if c.reveal && destination.URL != nil {
		return destination.URL.String()
	}
	return c.mask.Destination(destination)
}

func (c *call) attempt(a event.Attempt) api.Attempt {
	view := api.Attempt{
		Number: a.Number, At: a.At.UTC(), TookMS: milliseconds(a.Took), Status: a.Status, Outcome: a.Outcome.String(),
		Answer: c.text(a.Answer), Error: c.text(a.Error), Hint: c.text(a.Hint), Reported: a.Reported,
		Pulled: a.Run != 0,
	}
	if c.url(a.Link) == a.Link { // with a part masked it would lead nowhere
		view.Link = a.Link
	}
	if a.Outcome == event.Pending {
		view.Outcome = string(config.OutcomeRetry)
	}
	return view
}

func (c *call) action(a event.Action) api.Action {
	return api.Action{At: a.At.UTC(), Name: a.Name, By: a.By, Destination: a.Destination, Note: c.text(a.Note)}
}
