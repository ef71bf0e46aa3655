// Package wire is the binary encoding of everything that hookonce stores.
//
// A type lists its fields once, in a function that both writes and reads them. Fields are positional. Input that ends
// early reads as zero values, so a field added at the end of a record or list item leaves stored data readable.
// A record with an Unknown also keeps the fields that a newer version has added.
package wire

import (
	"encoding/binary"
	"errors"
	"time"
	"unsafe"
)

// ErrMalformed reports bytes that no Writer produced.
var ErrMalformed = errors.New("malformed record")

// Codec writes or reads fields. After the first error every read leaves its field untouched.
type Codec struct {
	buf     []byte
	reading bool
	err     error
}

// Writer returns a codec that appends to dst.
func Writer(dst []byte) Codec { return Codec{buf: dst} }

// Reader returns a codec over src. Strings and byte slices that it reads share src, which must never change afterwards.
func Reader(src []byte) Codec { return Codec{buf: src, reading: true} }

// Output returns what a Writer has written.
func (c *Codec) Output() []byte { return c.buf }

// Reading reports whether the codec is a Reader.
func (c *Codec) Reading() bool { return c.reading }

// More reports whether a Reader has input left.
func (c *Codec) More() bool { return len(c.buf) > 0 }

// Err returns the first error met while reading.
func (c *Codec) Err() error { return c.err }

// Fail marks the input as malformed.
func (c *Codec) Fail() { c.buf, c.err = nil, ErrMalformed }

// Uint64 codes a number in one to ten bytes.
func (c *Codec) Uint64(v *uint64) {
	if !c.reading {
		c.put(*v)
		return
	}
	if len(c.buf) == 0 {
		return
	}
	value, size := binary.Uvarint(c.buf)
	if size <= 0 {
		c.Fail()
		return
	}
	*v, c.buf = value, c.buf[size:]
}

// put appends in place, so that only the length is stored again.
func (c *Codec) put(n uint64) {
	for ; n >= 0x80; n >>= 7 {
		c.buf = append(c.buf, byte(n)|0x80)
	}
	c.buf = append(c.buf, byte(n))
}

// Int codes any integer type; negative values take ten bytes.
func Int[T ~int | ~int64 | ~uint8 | ~uint32 | ~uint64](c *Codec, v *T) {
	n := uint64(*v)
	if !c.reading {
		c.put(n)
		return
	}
	c.Uint64(&n)
	*v = T(n)
}

// Flags codes up to 64 booleans as one number. New flags go at the end of the list.
func (c *Codec) Flags(flags ...*bool) { c.flags(0, flags) }

// flags writes the further bits with the flags, and returns those that it reads beyond them.
func (c *Codec) flags(further uint64, flags []*bool) uint64 {
	bits := further
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	c.Uint64(&bits)
	if c.reading {
		for i, flag := range flags {
			*flag = bits&(1<<i) != 0
		}
	}
	return bits >> len(flags) << len(flags)
}

// Time codes a time to the millisecond. The zero time stays zero.
func (c *Codec) Time(t *time.Time) {
	var ms int64
	if !t.IsZero() {
		ms = t.UnixMilli()
	}
	Int(c, &ms)
	if c.reading && ms != 0 {
		*t = time.UnixMilli(ms)
	}
}

// ID codes a 16-byte identifier, in one byte when it is zero.
func (c *Codec) ID(id *[16]byte) {
	var b []byte
	if *id != [16]byte{} {
		b = id[:]
	}
	if !c.reading {
		c.buf = append(append(c.buf, byte(len(b))), b...)
		return
	}
	copy(id[:], c.take())
}

// Bytes codes a byte slice. Empty and nil both read as nil.
func (c *Codec) Bytes(b *[]byte) {
	if c.reading {
		*b = c.take()
		return
	}
	c.put(uint64(len(*b)))
	c.buf = append(c.buf, *b...)
}

// String codes a string of any bytes.
func (c *Codec) String(s *string) {
	if c.reading {
		b := c.take()
		*s = unsafe.String(unsafe.SliceData(b), len(b))
		return
	}
	if c.put(uint64(len(*s))); len(*s) > 0 {
		c.buf = append(c.buf, *s...)
	}
}

func (c *Codec) take() []byte {
	var size uint64
	c.Uint64(&size)
	if size > uint64(len(c.buf)) {
		c.Fail()
		return nil
	}
	if size == 0 {
		return nil
	}
	b := c.buf[:size:size]
	c.buf = c.buf[size:]
	return b
}

// Nested codes a group of fields behind its length, so that the group can gain fields later.
func Nested[T any](c *Codec, v *T, fields func(*T, *Codec)) {
	if c.reading {
		group := c.take()
		rest := c.buf
		c.buf = group
		fields(v, c)
		if c.err == nil {
			c.buf = rest
		}
		return
	}
	start := len(c.buf)
	c.buf = append(c.buf, 0)
	fields(v, c)
	size := len(c.buf) - start - 1
	if size < 0x80 {
		c.buf[start] = byte(size)
		return
	}
	var prefix [binary.MaxVarintLen64]byte
	width := binary.PutUvarint(prefix[:], uint64(size))
	c.buf = append(c.buf, prefix[1:width]...)
	copy(c.buf[start+width:], c.buf[start+1:start+1+size])
	copy(c.buf[start:], prefix[:width])
}

// List codes a slice whose items are each Nested.
func List[T any](c *Codec, items *[]T, fields func(*T, *Codec)) {
	count := uint64(len(*items))
	c.Uint64(&count)
	if c.reading {
		if count > uint64(len(c.buf)) {
			c.Fail()
			return
		}
		*items = nil
		if count > 0 {
			*items = make([]T, count)
		}
	}
	for i := range *items {
		Nested(c, &(*items)[i], fields)
	}
}
