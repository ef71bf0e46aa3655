package mask

import (
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/event/credential"
)

const (
	// maxOfOnePart bounds the work that one message's head, or its body, can cause.
	maxOfOnePart = 32
	maxVerdicts  = 2048
)

// headNames tells which headers and parameters carry credentials. It keeps its verdicts, since every request needs them.
type headNames struct {
	configured map[string]bool                      // in lower case
	verdicts   [maxVerdicts]atomic.Pointer[verdict] // by the name's hash; the latest takes the place
}

type verdict struct {
	name    string
	carries bool
}

func (m *Masker) carriesCredential(name string) bool {
	if m == nil || m.names == nil {
		return credential.Named(name, credential.Head)
	}
	place := &m.names.verdicts[xxhash.Sum64String(name)%maxVerdicts]
	if known := place.Load(); known != nil && known.name == name {
		return known.carries
	}
	carries := m.names.configured[strings.ToLower(name)] || credential.Named(name, credential.Head)
	if len(name) <= sureLength {
		place.Store(&verdict{strings.Clone(name), carries})
	}
	return carries
}

// Headers returns a copy with the values of credential headers, and credentials in the others, hidden.
func (m *Masker) Headers(headers event.Headers) event.Headers {
	masked := slices.Clone(headers)
	for i, header := range masked {
		if masked[i].Value = Hidden; !m.carriesCredential(header.Name) {
			masked[i].Value = m.Link(header.Value) // proxies copy the URL into headers such as Referer and X-Original-URI
		}
	}
	return masked
}

// Link hides the credentials in a URL that a sender called.
func (m *Masker) Link(raw string) string {
	if path, query, found := strings.Cut(raw, "?"); found {
		return m.Text(path) + "?" + m.Query(query)
	}
	return m.Text(raw)
}

// Query hides the values of credential parameters, and credentials in the others, in a raw query.
func (m *Masker) Query(query string) string {
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		if name, _, holds := m.parameter(parameter); holds {
			parameters[i] = name + "=" + Hidden
		}
	}
	return m.Text(strings.Join(parameters, "&"))
}

func (m *Masker) parameter(raw string) (name, value string, holdsCredential bool) {
	name, value, hasValue := strings.Cut(raw, "=")
	return name, value, hasValue && m.carriesCredential(unescape(name))
}

// Without returns a request that holds no credential, for a place that should get none. decoded is its body without gzip.
func (m *Masker) Without(r *event.Request, decoded []byte) event.Request {
	clean, masked := *r, m.Headers(r.Headers)
	clean.Headers = slices.DeleteFunc(slices.Clone(r.Headers), func(h event.Header) bool { return !slices.Contains(masked, h) })
	clean.Path = m.Text(r.Path)
	clean.Query = m.Text(strings.Join(slices.DeleteFunc(strings.Split(r.Query, "&"), func(parameter string) bool {
		_, _, holds := m.parameter(parameter)
		return holds
	}), "&"))
	if body := m.Body(string(decoded)); body != string(decoded) {
		clean.Body, clean.Headers = []byte(body), clean.Headers.Without("Content-Encoding").Without("Content-Length")
	}
	return clean
}

// About returns a Masker that also knows the credentials of one event, wherever they turn up. decoded is the received body
// without gzip.
func (m *Masker) About(payload *event.Payload, decoded []byte) *Masker {
	return m.With(m.ofEvent(payload, decoded)...)
}

// StandingIn returns those of an event's credentials that stand in a text made of it.
func (m *Masker) StandingIn(text string, payload *event.Payload, decoded []byte) []string {
	own := (*Masker)(nil).With(m.ofEvent(payload, decoded)...)
	if own == nil {
		return nil
	}
	return own.known.in(text)
}

func (m *Masker) ofEvent(payload *event.Payload, decoded []byte) []string {
	values := slices.Concat(m.inHead(payload.Request.Headers, payload.Request.Query), m.inHead(payload.Reply.Headers, ""),
		marked(string(decoded), credential.Body), payload.Credentials)
	if changed := payload.Changed; changed != nil {
		values = append(values, m.inHead(changed.Headers, changed.Query)...)
	}
	return values
}

// Sending returns a Masker that also knows the credentials in headers that were sent, which an answer may echo.
func (m *Masker) Sending(headers event.Headers) *Masker { return m.With(m.inHead(headers, "")...) }

// inHead returns the credentials in a message's headers and query that the configuration does not know.
func (m *Masker) inHead(headers event.Headers, query string) (values []string) {
	for _, header := range headers {
		if m.carriesCredential(header.Name) {
			values = append(values, partsOf(header.Name, header.Value)...)
		}
	}
	for parameter := range strings.SplitSeq(query, "&") {
		if name, value, holds := m.parameter(parameter); holds {
			if plain, err := url.QueryUnescape(value); err == nil && strings.Contains(value, "+") {
				values = append(values, partsOf(name, plain)...)
			}
			values = append(values, partsOf(name, unescape(value))...)
		}
	}
	values = slices.DeleteFunc(values, func(value string) bool {
		return len(value) < credential.MinLength || m != nil && m.known.has(value)
	})
	return values[:min(len(values), maxOfOnePart)]
}

// partsOf returns what a function or a destination may quote of a credential header or parameter.
func partsOf(name, value string) (parts []string) {
	switch name = strings.ToLower(name); {
	case strings.HasSuffix(name, "cookie"):
		for cookie := range strings.SplitSeq(value, ";") {
			_, value, _ := strings.Cut(cookie, "=")
			if value = strings.Trim(value, `" `); !credential.Ordinary(value) || len(value) >= wholeWordBelow && !strings.Contains(value, " ") {
				parts = append(parts, value)
			}
		}
		return parts
	case name == "hookonce-callback":
		return []string{value[strings.LastIndexByte(value, '/')+1:]}
	case name == "key" || name == "code" || !credential.Named(name, credential.Head):
		if credential.Ordinary(value) { // these names have other uses too
			return nil
		}
	}
	scheme, token, hasScheme := strings.Cut(value, " ")
	if !hasScheme || !strings.HasSuffix(name, "authorization") && !strings.EqualFold(scheme, "Bearer") {
		return []string{value}
	}
	parts = []string{strings.TrimSpace(token)}
	if user, password, isBasic := strings.Cut(credential.BasicPair(parts[0]), ":"); isBasic && strings.EqualFold(scheme, "Basic") {
		if parts = append(parts, password); !credential.Ordinary(user) { // some APIs take their key as the user
			parts = append(parts, user)
		}
	}
	return parts
}

// marked returns the credentials that a text marks as such. A plain word under such a name is hidden only where it stands.
func marked(text string, place credential.Place) (values []string) {
	for _, span := range merged((*Masker)(nil).find(text, place)) {
		value := unescape(text[span.Start:span.End])
		if len(value) >= credential.MinLength && !isWord(value) && !slices.Contains(values, value) {
			if values = append(values, value); len(values) == maxOfOnePart {
				break
			}
		}
	}
	return values
}

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' }) && credential.Ordinary(text)
}
