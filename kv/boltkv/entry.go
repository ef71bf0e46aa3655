// Package boltkv keeps KV entries in bbolt, under a Layer of recent writes that is folded in from time to time.
//
// Each store is a runs.Table in "keys", with its number of keys as the bucket's sequence. The "expiry" bucket lists the keys to
// look at when a coarse time has passed; a listed key that has since been rewritten is simply left alone.
package boltkv

import (
	"bytes"
	"time"

	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv"
)

// Encode appends an entry's stored form, which is never empty.
func Encode(dst []byte, entry *kv.Entry) []byte {
	c := wire.Writer(dst)
	fields(entry, &c)
	return c.Output()
}

// Decode reads a stored entry. It keeps no reference to data.
func Decode(data []byte) (kv.Entry, error) {
	var entry kv.Entry
	c := wire.Reader(data)
	fields(&entry, &c)
	entry.Value = bytes.Clone(entry.Value)
	return entry, c.Err()
}

func fields(entry *kv.Entry, c *wire.Codec) {
	c.Time(&entry.Expires)
	c.ID((*[16]byte)(&entry.Owner))
	c.Bytes(&entry.Value)
}

func expiryOf(data []byte) time.Time {
	var expires time.Time
	c := wire.Reader(data)
	c.Time(&expires)
	return expires
}

// isLive takes a stored entry, or nil for none.
func isLive(data []byte, now time.Time) bool {
	return data != nil && kv.Entry{Expires: expiryOf(data)}.LiveAt(now)
}
