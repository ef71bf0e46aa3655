package frontdoor

import (
	"bytes"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/hookonce/hookonce/internal/event"
)

// reservedPrefix starts the paths of Services, even when a route sits at the root.
const reservedPrefix = "/_hookonce/"

// open looks twice for a route that it does not know: some senders never come back after a 404.
func (s *Server) open(ctx *fasthttp.RequestCtx) *exchange {
	x := s.newExchange(ctx)
	if x.Route != nil || x.service != nil || s.CatchUp == nil || strings.HasPrefix(x.Path, reservedPrefix) {
		return x
	}
	if s.CatchUp(); s.Routes.Load() == x.Table {
		return x
	}
	return s.newExchange(ctx)
}

// newExchange copies the request's head out of fasthttp's buffers, which are reused, and finds its route.
func (s *Server) newExchange(ctx *fasthttp.RequestCtx) *exchange {
	x, _ := spareExchanges.Get().(*exchange)
	x.ctx, x.claim.memory, x.Table = ctx, &s.memory, s.Routes.Load()
	header, uri := &ctx.Request.Header, ctx.URI()
	x.Method = methodName(header.Method())
	x.Headers = parseHeaders(string(header.RawHeaders()))

	cfg := x.Table.Config
	peer := peerAddress(ctx.RemoteAddr())
	client, proxied := peer, within(cfg.TrustedProxies, peer)
	if proxied {
		client = forwardedFor(x.Headers, cfg.TrustedProxies, peer)
	}

	// The URL, path, query and address share one allocation.
	var buffer [256]byte
	text := append(buffer[:0], cfg.PublicURL...)
	if cfg.PublicURL == "" {
		text = appendOrigin(text, ctx, x.Headers, proxied)
	}
	pathStart := len(text)
	text = append(text, uri.PathOriginal()...)
	pathEnd, queryStart := len(text), len(text)
	if query := uri.QueryString(); len(query) > 0 {
		text, queryStart = append(append(text, '?'), query...), pathEnd+1
	}
	urlEnd := len(text)
	all := string(client.AppendTo(text))
	x.URL, x.Path, x.Query, x.IP = all[:urlEnd], all[pathStart:pathEnd], all[queryStart:urlEnd], all[urlEnd:]

	if s.findTarget(x, client); x.Route != nil && len(x.Table.Routes) > 1 {
		x.claim.route = x.Route.Name
	}
	return x
}

// findTarget sets the route or service that the path names, and leaves in Path what follows its name.
func (s *Server) findTarget(x *exchange, client netip.Addr) {
	if strings.HasPrefix(x.Path, reservedPrefix) {
		for prefix, service := range s.Services {
			if rest, found := strings.CutPrefix(x.Path, prefix); found {
				x.service, x.Path, x.limit = service, rest, maxServiceBody
				return
			}
		}
		for prefix, handler := range s.Mounts {
			if strings.HasPrefix(x.Path, prefix) {
				x.mount, x.limit = handler, maxMountBody
				return
			}
		}
	} else if route, suffix := x.Table.Match(x.Path); route != nil && strings.HasPrefix(x.Path, "/") {
		x.Route, x.Path, x.limit = route, suffix, x.Table.Config.Limits.Body
		x.allowed = len(route.Allow) == 0 || within(route.Allow, client)
	}
}

func methodName(method []byte) string {
	if bytes.Equal(method, []byte(fasthttp.MethodPost)) {
		return fasthttp.MethodPost
	}
	return string(method)
}

// parseHeaders splits a header block that fasthttp has validated. fasthttp's own iterators change the names' spelling.
func parseHeaders(block string) event.Headers {
	headers := make(event.Headers, 0, strings.Count(block, "\n"))
	for line := range strings.Lines(block) {
		if folded := line[0] == ' ' || line[0] == '\t'; folded && len(headers) > 0 {
			headers[len(headers)-1].Value += " " + trimSpace(line)
		} else if name, value, found := strings.Cut(line, ":"); found {
			headers = append(headers, event.Header{Name: trimSpace(name), Value: trimSpace(value)})
		}
	}
	return headers
}

// trimSpace leaves alone the bytes that only Unicode calls space.
func trimSpace(text string) string {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

func appendOrigin(dst []byte, ctx *fasthttp.RequestCtx, headers event.Headers, proxied bool) []byte {
	secure, host := ctx.IsTLS(), headers.Get("Host")
	if proxied {
		if scheme := firstOfList(headers.Get("X-Forwarded-Proto")); scheme != "" {
			secure = strings.EqualFold(scheme, "https")
		}
		if forwarded := firstOfList(headers.Get("X-Forwarded-Host")); forwarded != "" {
			host = forwarded
		}
	}
	if secure {
		return append(append(dst, "https://"...), host...)
	}
	return append(append(dst, "http://"...), host...)
}

func firstOfList(list string) string {
	first, _, _ := strings.Cut(list, ",")
	return trimSpace(first)
}

func peerAddress(address net.Addr) netip.Addr {
	if tcp, ok := address.(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr().Unmap().WithZone("")
	}
	return netip.Addr{}
}

func within(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}

// forwardedFor walks X-Forwarded-For back from the nearest proxy, and stops at the first address that is not a trusted proxy:
// whatever comes before it is only that client's word. An entry that is no address gives the zero Addr, which nothing allows.
func forwardedFor(headers event.Headers, proxies []netip.Prefix, client netip.Addr) netip.Addr {
	for _, header := range slices.Backward(headers) {
		if !strings.EqualFold(header.Name, "X-Forwarded-For") {
			continue
		}
		for _, hop := range slices.Backward(strings.Split(header.Value, ",")) {
			if client = parseHop(trimSpace(hop)); !within(proxies, client) {
				return client
			}
		}
	}
	return client
}

// parseHop takes an address with or without a port, since some proxies add one.
func parseHop(hop string) netip.Addr {
	address, err := netip.ParseAddr(hop)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(hop)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
