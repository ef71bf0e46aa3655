package event

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
)

var (
	// ErrTooLarge means that a body is over its limit.
	ErrTooLarge = errors.New("the body is larger than limits.body")
	// ErrNoRoom means that a Reserve turned the body down.
	ErrNoRoom = errors.New("too many bytes are in flight")
)

// Reserve asks for the memory to hold a number of bytes in all, and reports whether it may be used.
type Reserve func(size int) bool

// ReadBody reads a body of up to limit bytes, whose size is known unless it is negative. A non-nil reserve is asked before
// each allocation. Memory grows with what has arrived, so a sender cannot take any by only announcing a size.
func ReadBody(source io.Reader, size int, limit int64, reserve Reserve) ([]byte, error) {
	if int64(size) > limit {
		return nil, ErrTooLarge
	}
	most, room := size, size
	for room > 16<<10 { // so that the last step is as large as the others, and little is copied
		room = (room + 3) / 4
	}
	if size < 0 {
		most, room = int(limit)+1, 8<<10
	}
	var body []byte
	for len(body) < most {
		if len(body) == cap(body) {
			if room = min(room, most); reserve != nil && !reserve(room) {
				return body, ErrNoRoom
			}
			body, room = append(make([]byte, 0, room), body...), 4*room
		}
		n, err := source.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return body, err
		}
	}
	switch {
	case int64(len(body)) > limit:
		return body, ErrTooLarge
	case len(body) < size:
		return body, io.ErrUnexpectedEOF
	}
	return body, nil
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// Gzipped reports whether the request has a body that is marked as gzip.
func (r *Request) Gzipped() bool {
	encoding := r.Headers.Get("Content-Encoding")
	return len(r.Body) > 0 && (strings.EqualFold(encoding, "gzip") || strings.EqualFold(encoding, "x-gzip"))
}

// DecodedBody returns the body with any gzip undone, read as ReadBody does.
func (r *Request) DecodedBody(limit int64, reserve Reserve) ([]byte, error) {
	if !r.Gzipped() {
		return r.Body, nil
	}
	reader, _ := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(reader)
	var decoded []byte
	err := reader.Reset(bytes.NewReader(r.Body))
	if err == nil {
		decoded, err = ReadBody(reader, -1, limit, reserve)
	}
	if err != nil {
		return nil, fmt.Errorf("undoing gzip: %w", err)
	}
	return decoded, nil
}
