package transport

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/hookonce/hookonce/internal/event"
)

// readHead reads up to the end of the final answer's headers, past any interim ones.
func readHead(reader *bufio.Reader, method string) (*http.Response, error) {
	var request *http.Request
	if method == http.MethodHead || method == http.MethodConnect {
		request = &http.Request{Method: method}
	}
	for {
		head, err := http.ReadResponse(reader, request)
		if err != nil || head.StatusCode >= http.StatusOK || head.StatusCode == http.StatusSwitchingProtocols {
			return head, err
		}
	}
}

// readBody reads no more than limit. It never closes the body, which would read the rest.
func readBody(head *http.Response, limit int) *Response {
	response := &Response{Reply: event.Reply{Status: head.StatusCode, Headers: make(event.Headers, 0, len(head.Header))}}
	connection := strings.Join(head.Header["Connection"], ",")
	for name, values := range head.Header {
		if !HopByHop(name, connection) {
			for _, value := range values {
				response.Headers = append(response.Headers, event.Header{Name: name, Value: value})
			}
		}
	}
	sortByName(response.Headers)
	if head.Body != http.NoBody {
		body, err := io.ReadAll(io.LimitReader(head.Body, int64(limit)+1))
		response.Body, response.Partial = body[:min(len(body), limit)], err != nil || len(body) > limit
	}
	return response
}

func sortByName(headers event.Headers) {
	slices.SortStableFunc(headers, func(a, b event.Header) int { return strings.Compare(a.Name, b.Name) })
}

// plainAnswer is a short cut past readHead and readBody, for the usual answer: a success that has arrived whole, states its
// length and keeps the connection open. For anything else it returns nil, and net/http decides.
func plainAnswer(arrived []byte, request *Request) *Response {
	head, body, whole := bytes.Cut(arrived, []byte("\r\n\r\n"))
	if !whole || len(body) > request.MaxAnswer || request.Method == http.MethodHead || !bytes.HasPrefix(head, []byte("HTTP/1.1 2")) {
		return nil
	}
	line, lines, _ := strings.Cut(string(head[len("HTTP/1.1 "):]), "\r\n")
	code, _, _ := strings.Cut(line, " ")
	status, err := strconv.Atoi(code)
	if err != nil || len(code) != 3 || strings.Contains(line, "\n") {
		return nil
	}
	headers, length, plain := plainHeaders(lines)
	if status == http.StatusNoContent {
		plain = plain && len(body) == 0 && (length == "" || length == "0")
	} else {
		plain = plain && length == strconv.Itoa(len(body))
	}
	if !plain {
		return nil
	}
	return &Response{Reply: event.Reply{Status: status, Headers: headers, Body: append([]byte(nil), body...)}}
}

// plainHeaders also returns the Content-Length. It gives up at any line to which net/http would give a meaning of its own.
func plainHeaders(lines string) (headers event.Headers, length string, plain bool) {
	headers = make(event.Headers, 0, strings.Count(lines, "\n")+1)
	for lines != "" {
		var line string
		line, lines, _ = strings.Cut(lines, "\r\n")
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, "", false
		}
		name, value = http.CanonicalHeaderKey(name), strings.Trim(value, " \t")
		switch {
		case name == "Content-Length" && length == "" && value != "":
			length = value
		case name == "Connection" && strings.EqualFold(value, "keep-alive"), name == "Keep-Alive":
		case name == "Pragma" || HopByHop(name, ""):
			return nil, "", false
		default:
			headers = append(headers, event.Header{Name: name, Value: value})
		}
	}
	sortByName(headers)
	return headers, length, true
}
