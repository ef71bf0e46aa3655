// Package mask hides credentials in whatever hookonce shows: the API, pages, logs, metrics and alerts.
//
// Package credential says what one is. A Masker hides those that a text marks itself, and every other appearance of those that
// it knows: the configuration's, one request's, and those that functions have stored.
package mask

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event/credential"
)

// Hidden stands in place of a credential.
const Hidden = "***"

// Masker is safe for concurrent use. A nil Masker knows no secret.
type Masker struct {
	known  index
	parent *Masker // knows further ones
	names  *headNames
	stored *Stored

	configured *configured // nil in a child
}

// With returns a Masker that knows these credentials too.
func (m *Masker) With(values ...string) *Masker {
	if len(values) == 0 {
		return m
	}
	child := m.child()
	for _, value := range values {
		child.known.add(value, 0)
	}
	return child
}

func (m *Masker) child() *Masker {
	if m == nil {
		return &Masker{}
	}
	return &Masker{parent: m, names: m.names, stored: m.stored}
}

// Text hides the credentials in a message, an answer or a source.
func (m *Masker) Text(text string) string { return hide(text, m.find(text, credential.Text)) }

// Own hides only what With or Conceal has added, for a text that the log then masks with the configuration's Masker.
func (m *Masker) Own(text string) string {
	if m == nil || m.parent == nil {
		return text
	}
	return hide(text, throughEscapes(text, func(text string) []credential.Span { return m.known.find(nil, text) }))
}

// Body hides the credentials in a request's body.
func (m *Masker) Body(body string) string { return hide(body, m.find(body, credential.Body)) }

func (m *Masker) find(text string, place credential.Place) []credential.Span {
	return throughEscapes(text, func(text string) []credential.Span {
		found := credential.Find(nil, text, place)
		for m := m; m != nil; m = m.parent {
			found = m.known.find(found, text)
		}
		return found
	})
}

// hide replaces spans, which may overlap and come in any order.
func hide(text string, spans []credential.Span) string {
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, span := range merged(spans) {
		masked.WriteString(text[done:span.Start])
		masked.WriteString(Hidden)
		done = span.End
	}
	masked.WriteString(text[done:])
	return masked.String()
}

func merged(spans []credential.Span) []credential.Span {
	slices.SortFunc(spans, func(a, b credential.Span) int { return cmp.Compare(a.Start, b.Start) })
	result := spans[:0]
	for _, span := range spans {
		if last := len(result) - 1; last >= 0 && span.Start <= result[last].End {
			result[last].End = max(result[last].End, span.End)
		} else {
			result = append(result, span)
		}
	}
	return result
}

// Destination shows where a destination's events go.
func (m *Masker) Destination(d *config.Destination) string {
	if d.Pull {
		return config.PullTarget
	}
	return m.URL(d.URL)
}

// URL shows a destination by its scheme and host alone. A nil URL is stdout.
func (m *Masker) URL(u *url.URL) string {
	if u == nil {
		return "stdout"
	}
	shown := u.Scheme + "://" + u.Host
	if u.RequestURI() != "/" {
		shown += "/" + Hidden
	}
	return shown
}
