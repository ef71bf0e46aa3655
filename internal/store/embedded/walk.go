package embedded

import (
	"bytes"
	"cmp"

	"go.etcd.io/bbolt"

	"github.com/hookonce/hookonce/kv/runs"
)

// walkAround visits what can be read of a bucket that may have damaged pages, and returns the number of gaps: pages that
// bbolt could not read, and items that visit refused. Some items may be visited twice.
//
// A cursor cannot step over a bad page. So the walk seeks further and further on until it lands beyond the page, and from
// there works back to it as well as onwards.
func walkAround(bucket *bbolt.Bucket, visit func(key, value []byte) error) (gaps int) {
	var last []byte // the highest key that was intact
	run := func(start func(*bbolt.Cursor) ([]byte, []byte), step func(*bbolt.Cursor) ([]byte, []byte), back bool) error {
		floor := last
		return guard(func() error {
			cursor := bucket.Cursor()
			for key, value := start(cursor); key != nil; key, value = step(cursor) {
				if back && bytes.Compare(key, floor) <= 0 {
					break
				}
				if guard(func() error { return visit(key, value) }) != nil {
					gaps++
				} else if !back && bytes.Compare(key, last) > 0 {
					last = append(last[:0:0], key...)
				}
			}
			return nil
		})
	}
	start := (*bbolt.Cursor).First
	for run(start, (*bbolt.Cursor).Next, false) != nil {
		gaps++
		beyond, found := seekBeyond(bucket, last)
		if !found {
			_ = run((*bbolt.Cursor).Last, (*bbolt.Cursor).Prev, true) // it ends at the gap
			break
		}
		start = func(cursor *bbolt.Cursor) ([]byte, []byte) { return cursor.Seek(beyond) }
		_ = run(start, (*bbolt.Cursor).Prev, true) // so does this
		last = beyond
	}
	return gaps
}

// walkTable is walkAround for a table's entries. A run with any that visit refuses is one gap.
func walkTable(table runs.Table, visit func(key, value []byte) error) (gaps int) {
	return walkAround(table.Bucket, func(key, value []byte) (err error) {
		for key, value := range runs.Unpack(key, value) {
			err = cmp.Or(err, visit(key, value))
		}
		return err
	})
}

// seekBeyond returns a readable key above last, trying the nearest places first.
func seekBeyond(bucket *bbolt.Bucket, last []byte) (beyond []byte, found bool) {
	padded := append(bytes.Clone(last), 0)
	for at := len(padded) - 1; at >= 0; at-- {
		for next := int(padded[at]) + 1; next <= 0xff; next++ {
			probe := append(padded[:at:at], byte(next))
			err := guard(func() error {
				key, _ := bucket.Cursor().Seek(probe)
				beyond = bytes.Clone(key[:min(len(key), bbolt.MaxKeySize)])
				return nil
			})
			if err == nil && bytes.Compare(beyond, last) > 0 {
				return beyond, true
			}
		}
	}
	return nil, false
}
