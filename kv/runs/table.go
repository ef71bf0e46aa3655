package runs

import (
	"bytes"
	"iter"

	"go.etcd.io/bbolt"
)

// Table is a bucket of entries. A nil Bucket is empty. What a table gives out is valid until the transaction ends.
type Table struct{ Bucket *bbolt.Bucket }

// Get returns a key's value, or nil.
func (t Table) Get(key []byte) []byte {
	for found, value := range t.From(key) {
		if bytes.Equal(found, key) {
			return value
		}
		break
	}
	return nil
}

// From yields the entries from a key on, lowest first. Nil is the start.
func (t Table) From(first []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if t.Bucket == nil {
			return
		}
		cursor := t.Bucket.Cursor()
		r := parse(cursor.Seek(first))
		for i := r.search(first); r.count > 0; r, i = parse(cursor.Next()), 0 {
			for ; i < r.count; i++ {
				if !yield(r.key(i), r.value(i)) {
					return
				}
			}
		}
	}
}

// Below yields the entries below a key, highest first. Nil is past the end.
func (t Table) Below(limit []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if t.Bucket == nil {
			return
		}
		cursor := t.Bucket.Cursor()
		var r run
		if limit != nil {
			r = parse(cursor.Seek(limit))
		}
		i := r.search(limit)
		if r.count == 0 {
			r = parse(cursor.Last())
			i = r.count
		}
		for r.count > 0 {
			for i--; i >= 0; i-- {
				if !yield(r.key(i), r.value(i)) {
					return
				}
			}
			r = parse(cursor.Prev())
			i = r.count
		}
	}
}
