// Package runs keeps a sorted table in a bbolt bucket, with neighbouring entries packed into one value: a run. A checkpoint
// then pays bbolt for each run and not for each entry.
//
// An entry that stands alone is stored as it is, and its value must not begin with the mark, as no varint does. A run is
// stored under the key of its last entry, in little-endian:
//
//	mark  count:u16  count × (end of key:u16, end of value:u16)  count × (key, value)
//
// Like bbolt with a page, the package panics on a run that makes no sense.
package runs

import (
	"bytes"
	"encoding/binary"
	"iter"
	"sort"
)

const (
	mark       = "\x80\x00"
	headerSize = len(mark) + 2
	endsSize   = 4
)

// run is the entries behind one key of the bucket. The zero run has none.
type run struct {
	count int
	last  []byte // the key
	ends  []byte // nil for an entry that stands alone
	data  []byte
}

func parse(key, value []byte) run {
	if key == nil {
		return run{}
	} else if !bytes.HasPrefix(value, []byte(mark)) {
		return run{count: 1, last: key, data: value}
	}
	value = value[:len(value):len(value)]
	count := int(binary.LittleEndian.Uint16(value[len(mark):]))
	r := run{count, key, value[headerSize:][:count*endsSize], value[headerSize+count*endsSize:]}
	if !bytes.Equal(r.key(count-1), key) || r.end(2*count-1) != len(r.data) {
		panic("a run of entries is malformed")
	}
	return r
}

// checkOrder comes before a run is rewritten. A part that ended with a damaged key would be stored under it, far from where
// its other entries are looked for.
func (r *run) checkOrder() {
	for i := 1; i < r.count; i++ {
		if bytes.Compare(r.key(i-1), r.key(i)) >= 0 {
			panic("a run of entries is out of order")
		}
	}
}

// end is where a part of the data ends, counting keys and values alike.
func (r *run) end(part int) int {
	if part == -1 {
		return 0
	}
	return int(binary.LittleEndian.Uint16(r.ends[2*part:]))
}

func (r *run) key(i int) []byte {
	if r.ends == nil {
		return r.last
	}
	return r.data[r.end(2*i-1):r.end(2*i)]
}

func (r *run) value(i int) []byte {
	if r.ends == nil {
		return r.data
	}
	return r.data[r.end(2*i):r.end(2*i+1)]
}

// search returns the first entry whose key is not below the given one, or count.
func (r *run) search(key []byte) int {
	return sort.Search(r.count, func(i int) bool { return bytes.Compare(r.key(i), key) >= 0 })
}

// Unpack yields the entries behind one of a bucket's own keys.
func Unpack(key, value []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		r := parse(key, value)
		for i := range r.count {
			if !yield(r.key(i), r.value(i)) {
				return
			}
		}
	}
}
