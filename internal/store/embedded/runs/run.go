// Package runs keeps a sorted table in a bbolt bucket, with neighbouring entries packed into one value: a run. Events arrive
// and change mostly in order, so a checkpoint pays bbolt for each run and not for each entry.
//
// All keys of a table have one width. An entry that stands alone is stored as it is. A run's key is that of its last entry
// and a zero byte, and its value is, in little-endian:
//
//	count:u16  count × key  count × end of value:u16  values
//
// Like bbolt with a page, the package panics on a run that makes no sense.
package runs

import (
	"bytes"
	"encoding/binary"
	"iter"
	"sort"
)

// run is the entries behind one key of the bucket. The zero run has none.
type run struct {
	count, width int
	keys         []byte
	ends         []byte // nil for an entry that stands alone
	values       []byte
}

func parse(key, value []byte, width int) run {
	switch len(key) {
	case 0:
		return run{}
	case width:
		return run{count: 1, width: width, keys: key, values: value}
	}
	count := int(binary.LittleEndian.Uint16(value))
	ends, values := 2+count*width, 2+count*(width+2)
	r := run{count, width, value[2:ends], value[ends:values], value[values:len(value):len(value)]}
	if len(key) != width+1 || !bytes.Equal(r.key(count-1), key[:width]) || r.end(count-1) != len(r.values) {
		panic("a run of entries is malformed")
	}
	return r
}

func (r *run) key(i int) []byte { return r.keys[i*r.width : (i+1)*r.width] }

func (r *run) end(i int) int {
	switch {
	case i < 0:
		return 0
	case r.ends == nil:
		return len(r.values)
	default:
		return int(binary.LittleEndian.Uint16(r.ends[2*i:]))
	}
}

func (r *run) value(i int) []byte { return r.values[r.end(i-1):r.end(i)] }

// search returns the first entry whose key is not below the given one, or count.
func (r *run) search(key []byte) int {
	return sort.Search(r.count, func(i int) bool { return bytes.Compare(r.key(i), key) >= 0 })
}

// Unpack yields the entries behind one of a bucket's own keys.
func Unpack(key, value []byte, width int) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		r := parse(key, value, width)
		for i := range r.count {
			if !yield(r.key(i), r.value(i)) {
				return
			}
		}
	}
}
