package admin

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/hookonce/hookonce/internal/admin/access"
	"github.com/hookonce/hookonce/internal/admin/web"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/routing/mask"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

type callKey struct{}

// call is one request: who makes it, the configuration that it sees, and what is masked in its answer.
type call struct {
	context.Context
	w      http.ResponseWriter
	r      *http.Request
	log    *slog.Logger
	store  *store.Store
	table  *routing.Table
	client netip.Addr
	base   string // what the front door's paths start with, if it came that way

	token  config.Token
	sealer access.Sealer

	reveal bool // nothing is masked
	mask   *mask.Masker
	stored *mask.Stored // what mask knows of the stores
	unseen []string     // names that came as aliases, which no refusal may quote
	opened kv.Key       // the store and key that the call is on
}

func (s *Server) newCall(w http.ResponseWriter, r *http.Request) *call {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the zero address stands for any other kind of peer
	table := s.opts.Live.Load()
	return &call{
		Context: r.Context(), w: w, r: r, log: s.opts.Log, store: s.store, table: table, mask: table.Mask,
		client: peer.Addr().Unmap(), base: web.BaseOf(r),
	}
}

func (s *Server) authenticate(c *call) (err error) {
	scheme, bearer, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	cookie, noCookie := s.sessionCookie(c)
	switch {
	case strings.EqualFold(scheme, "Bearer"):
		c.token, err = s.gate.Check(c, c.table.Config, strings.TrimSpace(bearer), c.client)
	case noCookie == nil:
		c.token, err = s.gate.CheckSession(c.table.Config, cookie.Value)
	default:
		return refusal.New(refusal.Unauthenticated, `send the header "Authorization: Bearer TOKEN"; hookonce token prints the token`)
	}
	if err != nil {
		return err
	}
	return s.identify(c)
}

// identify sets what a call with a valid token may see.
func (s *Server) identify(c *call) error {
	full, err := s.gate.FullToken(c.table.Config)
	if c.token.Access != workflow {
		c.mask = s.channels.Over(c.mask, s.store)
	}
	if c.sealer = access.Sealer(full); full != c.table.Config.Admin.Token {
		c.mask = c.mask.With(full)
	}
	if c.token.Access != workflow {
		*c = *s.current(c)
	}
	if c.asksToReveal() {
		c.reveal = c.may()
		err = errors.Join(err, c.require())
	}
	return err
}

func (c *call) asksToReveal() bool {
	reveal, _ := strconv.ParseBool(c.r.URL.Query().Get("reveal")) // huma refuses anything else
	return reveal
}

// may reports whether the token is the full one or of one of the other kinds.
func (c *call) may(others ...config.Access) bool {
	return c.token.Access == config.AccessFull || slices.Contains(others, c.token.Access) ||
		c.token.Access == operator && slices.Contains(others, read)
}

func (c *call) require(others ...config.Access) error {
	if c.may(others...) {
		return nil
	}
	return refusal.New(refusal.Forbidden, "the token %q has %s access, which does not allow this", c.token.Name, c.token.Access)
}
