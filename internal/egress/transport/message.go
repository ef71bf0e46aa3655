package transport

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// HopByHop reports whether a header describes one connection or one message's framing, and so must not be passed on.
// connection is the message's Connection header, which can name more.
func HopByHop(name, connection string) bool {
	for _, known := range [...]string{
		"Connection", "Content-Length", "Expect", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization",
		"Proxy-Connection", "TE", "Trailer", "Transfer-Encoding", "Upgrade", "HTTP2-Settings",
	} {
		if len(name) == len(known) && strings.EqualFold(name, known) {
			return true
		}
	}
	return connection != "" && httpguts.HeaderValuesContainsToken([]string{connection}, name)
}

// appendHead writes the request line and headers.
func appendHead(dst []byte, r *Request, to *origin) ([]byte, error) {
	if !httpguts.ValidHeaderFieldName(r.Method) || r.Method == http.MethodConnect {
		return dst, fmt.Errorf("%w: its method is %.40q", ErrMalformed, r.Method)
	}
	dst = append(append(append(dst, r.Method...), ' '), to.targetPrefix...)
	dst = append(appendTarget(dst, r.Target), " HTTP/1.1\r\n"...)
	if _, found := r.Headers.Lookup("Host"); !found {
		dst = appendHeader(dst, "Host", to.host)
	}
	if to.targetPrefix != "" && to.proxyAuthorization != "" {
		dst = appendHeader(dst, "Proxy-Authorization", to.proxyAuthorization)
	}
	for _, header := range r.Headers {
		if !httpguts.ValidHeaderFieldName(header.Name) || endsHeaderEarly(header.Value) {
			return dst, fmt.Errorf("%w: the header %.40q has a character that no header may have", ErrMalformed, header.Name)
		}
		if !HopByHop(header.Name, "") {
			dst = appendHeader(dst, header.Name, header.Value)
		}
	}
	if len(r.Body) > 0 || r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch {
		dst = append(strconv.AppendInt(append(dst, "Content-Length: "...), int64(len(r.Body)), 10), "\r\n"...)
	}
	return append(dst, "\r\n"...), nil
}

func endsHeaderEarly(value string) bool {
	return strings.IndexByte(value, '\n') >= 0 || strings.IndexByte(value, '\r') >= 0 || strings.IndexByte(value, 0) >= 0
}

func appendHeader(dst []byte, name, value string) []byte {
	return append(append(append(append(dst, name...), ": "...), value...), "\r\n"...)
}

// appendTarget escapes only the bytes that would end the target early.
func appendTarget(dst []byte, target string) []byte {
	if !strings.HasPrefix(target, "/") {
		dst = append(dst, '/')
	}
	for _, b := range []byte(target) {
		if b <= ' ' || b == 0x7f || b == '#' {
			dst = fmt.Appendf(dst, "%%%02X", b)
		} else {
			dst = append(dst, b)
		}
	}
	return dst
}
