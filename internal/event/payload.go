package event

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/minio/minlz"

	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv"
)

// Payload is the part of an event that delivery does not change: the request and what the functions did with it.
type Payload struct {
	Request Request  // as received
	URL     string   // the public URL that the sender called, query included
	IP      string   // the client's address
	Changed *Request // what the functions made of the request; nil when they left it alone
	Reply   Reply    // what the first run chose to tell the sender
	Steps   []Step   // one for each function of the latest run

	Earlier []Run     // the runs that reruns have replaced
	RerunAt time.Time // when the latest run was, if there are earlier ones

	// Credentials are those in a collected body, or in a member's part of one. The collection lacks the headers that mark them.
	Credentials []string

	unknown wire.Unknown
}

// Step is one function's run.
type Step struct {
	Function string // as the configuration names it
	Stopped  bool
	Error    string // why it failed
	Line     int    // where it failed, from 1; zero when that is not known
	Revision uint32 // of the source that failed; zero when that is not known
	Console  []ConsoleLine
	Keys     []KeyUse

	unknown wire.Unknown
}

// ConsoleLine is one call of console.log, warn or error.
type ConsoleLine struct {
	Level string // "log", "warn" or "error"
	Text  string
}

// KeyUse is what a function did with one key. Written and Deleted are true only if the write was committed.
type KeyUse struct {
	Key     kv.Key
	Found   bool // it was live before the run
	Written bool
	Deleted bool
}

// Outgoing is the request to deliver.
func (p *Payload) Outgoing() *Request {
	if p.Changed != nil {
		return p.Changed
	}
	return &p.Request
}

// Size adds up the bodies, headers and URL.
func (p *Payload) Size() int {
	size := len(p.URL) + len(p.Request.Body) + p.Request.Headers.size() + len(p.Reply.Body) + p.Reply.Headers.size()
	if p.Changed != nil {
		size += len(p.Changed.Body) + p.Changed.Headers.size()
	}
	return size
}

// A payload is stored as its fields, one byte that says how the received body follows, and that body.
const (
	bodyPlain = iota
	bodyMinLZ

	// JSON shrinks to about a third, for less time than writing the rest would take. Smaller bodies gain too little, and
	// larger ones would need their size again in memory.
	minCompressed = 1 << 10
	maxCompressed = 4 << 20
)

// packingRoom holds buffers to compress into. That takes as much room as the body, and dst need only hold the result.
var packingRoom = sync.Pool{New: func() any { return new([]byte) }}

// Encode appends the start of the payload's encoding to dst. What remains of it, if anything, is the body, which is not copied.
func (p *Payload) Encode(dst []byte) (start, rest []byte) {
	c := wire.Writer(dst)
	wire.Nested(&c, p, (*Payload).fields)
	dst, body := append(c.Output(), bodyPlain), p.Request.Body
	if len(body) < minCompressed || len(body) > maxCompressed || p.Request.Gzipped() {
		return dst, body
	}
	room, _ := packingRoom.Get().(*[]byte)
	defer packingRoom.Put(room)
	*room = slices.Grow((*room)[:0], minlz.MaxEncodedLen(len(body)))
	packed, err := minlz.Encode((*room)[:cap(*room)], body, minlz.LevelFastest)
	if err != nil || len(packed) >= len(body) {
		return dst, body
	}
	dst[len(dst)-1] = bodyMinLZ
	return append(dst, packed...), nil
}

// DecodePayload reads an encoded payload, which shares data from then on.
func DecodePayload(data []byte) (*Payload, error) {
	p := &Payload{}
	c := wire.Reader(data)
	wire.Nested(&c, p, (*Payload).fields)
	var err error
	if p.Request.Body, err = decodeBody(c.Output()); err != nil {
		return nil, err
	}
	if p.Changed != nil && p.Changed.Body == nil {
		p.Changed.Body = p.Request.Body
	}
	return p, nil
}

func decodeBody(data []byte) ([]byte, error) {
	if len(data) > 0 && data[0] == bodyPlain {
		return data[1:], nil
	}
	if len(data) > 0 && data[0] == bodyMinLZ {
		if size, err := minlz.DecodedLen(data[1:]); err == nil && size <= maxCompressed {
			return minlz.Decode(nil, data[1:])
		}
	}
	return nil, wire.ErrMalformed
}

func (p *Payload) fields(c *wire.Codec) {
	wire.Nested(c, &p.Request, (*Request).headFields)
	c.String(&p.URL)
	c.String(&p.IP)
	wire.Nested(c, &p.Reply, (*Reply).Fields)
	wire.List(c, &p.Steps, (*Step).fields)

	changed := p.Changed != nil
	ownBody := changed && !bytes.Equal(p.Changed.Body, p.Request.Body)
	rerun := len(p.Earlier) > 0
	credentials := len(p.Credentials) > 0
	p.unknown.Flags(c, &changed, &ownBody, &rerun, &credentials)
	if changed && c.Reading() {
		p.Changed = &Request{}
	}
	if changed {
		wire.Nested(c, p.Changed, (*Request).headFields)
	}
	if changed && ownBody {
		c.Bytes(&p.Changed.Body)
		if c.Reading() && p.Changed.Body == nil {
			p.Changed.Body = []byte{} // nil would mean the received body
		}
	}
	if rerun {
		wire.List(c, &p.Earlier, (*Run).fields)
		c.Time(&p.RerunAt)
	}
	if credentials {
		wire.List(c, &p.Credentials, func(value *string, c *wire.Codec) { c.String(value) })
	}
	p.unknown.Fields(c)
}

func (s *Step) fields(c *wire.Codec) {
	c.String(&s.Function)
	s.unknown.Flags(c, &s.Stopped)
	wire.List(c, &s.Keys, (*KeyUse).fields)
	wire.List(c, &s.Console, (*ConsoleLine).fields)
	c.String(&s.Error)
	wire.Int(c, &s.Line)
	wire.Int(c, &s.Revision)
	s.unknown.Fields(c)
}

func (l *ConsoleLine) fields(c *wire.Codec) {
	c.String(&l.Level)
	c.String(&l.Text)
}

func (k *KeyUse) fields(c *wire.Codec) {
	c.String(&k.Key.Store)
	c.String(&k.Key.Name)
	c.Flags(&k.Found, &k.Written, &k.Deleted)
}
