// Package wordindex tells which stored events can hold a word, so that a search need not read the others.
//
// A block covers a range of IDs. It is written once, in spare time, as a header and pages in the store's own keys, and lists the
// events for a short hash of each word. A look-up reads one page of each block. It may name too many events and never too few:
// a range with no readable block is left to be read in full, and so is each event that the store has flagged as new since
// (see store.Horizon).
package wordindex

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"strconv"
	"time"
	"unicode"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv"
)

// scheme changes with a block's layout, or with what counts as a word. Blocks of another scheme fail their checksums, and
// are built again.
const scheme = "1/" + unicode.Version

const (
	maxBlockEvents = 4096
	idsPerPage     = 256
	// listPage is how many headers or flags are read at a time.
	listPage = 1000
	// maxPages is more than any block has.
	maxPages = 4096

	routesPage = "routes"
)

var errUnreadable = errors.New("a page of the search index is missing or damaged")

// block is a header. Its events are numbered in the order of their IDs.
type block struct {
	from, before event.ID
	unreadable   bool // then only before is known

	salt    uint64 // so that two words which share a hash in one block do not in the next
	builtAt time.Time
	full    bool // it ended because it could take no more
	events  int
	dropped int   // about how many of them are gone
	opaque  []int // the events whose words are not listed

	hashBits, pageBits int // of a word's hash, and how many of those choose its page
	gapBits            int // the parameter of the code for the gaps between hashes
}

func (b *block) fields(c *wire.Codec) {
	c.ID((*[16]byte)(&b.from))
	c.Uint64(&b.salt)
	c.Time(&b.builtAt)
	c.Flags(&b.full)
	for _, n := range []*int{&b.events, &b.dropped, &b.hashBits, &b.pageBits, &b.gapBits} {
		wire.Int(c, n)
	}
	wire.List(c, &b.opaque, func(n *int, c *wire.Codec) { wire.Int(c, n) })
}

func (b *block) key() kv.Key { return kv.Key{Store: system.SearchBlocks, Name: b.before.String()} }

func (b *block) pageKey(page string) kv.Key {
	return kv.Key{Store: system.SearchPages, Name: b.before.String() + "/" + page}
}

func wordsPage(n int) string { return "words" + strconv.Itoa(n) }
func idsPage(n int) string   { return "ids" + strconv.Itoa(n) }

func (b *block) covers(id event.ID) bool { return id.Compare(b.from) >= 0 && id.Compare(b.before) < 0 }

// checksum ties a value to its name and salt, so that a page cannot pass for one of the block that it has replaced.
func checksum(name string, salt uint64, data []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(binary.LittleEndian.AppendUint64([]byte(scheme+name), salt)), crc32.IEEETable, data)
}

func seal(name string, salt uint64, data []byte) kv.Entry {
	return kv.Entry{Value: binary.LittleEndian.AppendUint32(data, checksum(name, salt, data))}
}

func unseal(name string, salt uint64, value []byte) (data []byte, ok bool) {
	end := len(value) - crc32.Size
	if end < 0 {
		return nil, false
	}
	return value[:end], binary.LittleEndian.Uint32(value[end:]) == checksum(name, salt, value[:end])
}

func decodeBlock(name string, value []byte) *block {
	b := &block{}
	data, ok := unseal(name, 0, value)
	if ok {
		c := wire.Reader(data)
		b.fields(&c)
		ok = c.Err() == nil
	}
	b.unreadable = b.before.UnmarshalText([]byte(name)) != nil || !ok
	return b
}

func (b *block) putHeader(tx *store.Tx) error {
	c, key := wire.Writer(nil), b.key()
	b.fields(&c)
	return tx.KV.Put(key, seal(key.Name, 0, c.Output()))
}

func (b *block) readPage(s *store.Store, page string) ([]byte, error) {
	key := b.pageKey(page)
	entry, _, err := s.Entry(key)
	if err != nil && !errors.Is(err, store.ErrDamaged) {
		return nil, err
	}
	data, ok := unseal(key.Name, b.salt, entry.Value)
	if !ok {
		return nil, errUnreadable
	}
	return data, nil
}

func (b *block) remove(tx *store.Tx) error {
	if _, err := tx.KV.Delete(b.key()); err != nil {
		return err
	}
	_, err := deleteUpTo(tx, kv.Range{Store: system.SearchPages, Prefix: b.pageKey("").Name, Limit: maxPages}, "~")
	return err
}

// deleteUpTo deletes the keys at the start of a range that sort before a name, and returns how many there were.
func deleteUpTo(tx *store.Tx, r kv.Range, before string) (deleted int, err error) {
	items, err := tx.KV.List(r)
	for ; err == nil && deleted < len(items) && items[deleted].Name < before; deleted++ {
		_, err = tx.KV.Delete(kv.Key{Store: r.Store, Name: items[deleted].Name})
	}
	return deleted, err
}

// blocksAfter starts at the block that covers the ID, or else at the next.
func blocksAfter(id event.ID, limit int) kv.Range {
	return kv.Range{Store: system.SearchBlocks, After: id.String(), Limit: limit}
}

// flagsFrom starts at the ID's own flag.
func flagsFrom(id event.ID, limit int) kv.Range {
	name := []byte(id.String())
	name[len(name)-1]--
	return kv.Range{Store: system.SearchFlags, After: string(name), Limit: limit}
}

// readBlocks returns, in order, the blocks that end after an ID.
func readBlocks(s *store.Store, after event.ID) (blocks []*block, err error) {
	for r := blocksAfter(after, listPage); ; {
		items, err := s.Entries(r, s.Now())
		for _, item := range items {
			blocks, r.After = append(blocks, decodeBlock(item.Name, item.Value)), item.Name
		}
		if err != nil || len(items) < listPage {
			return blocks, err
		}
	}
}

// readFlags returns the first listPage flagged events from an ID on.
func readFlags(s *store.Store, from event.ID) (ids []event.ID, err error) {
	items, err := s.Entries(flagsFrom(from, listPage), s.Now())
	for _, item := range items {
		id, _ := event.ParseID(item.Name) // only the store writes them
		ids = append(ids, id)
	}
	return ids, err
}

// flagsReach reports whether readFlags has returned every flag before an ID.
func flagsReach(flags []event.ID, before event.ID) bool {
	return len(flags) < listPage || before.Compare(flags[listPage-1]) <= 0
}

// Forget removes the block that has an event's words, in the transaction that erases the event.
func Forget(tx *store.Tx, id event.ID) error {
	items, err := tx.KV.List(blocksAfter(id, 1))
	if len(items) == 0 {
		return err
	}
	if b := decodeBlock(items[0].Name, items[0].Value); b.unreadable || b.covers(id) {
		return b.remove(tx)
	}
	return nil
}

// ForgetDropped removes the blocks that still have words of dropped events, which nobody can find and erase.
func ForgetDropped(s *store.Store) error {
	blocks, err := readBlocks(s, event.ID{})
	for _, b := range blocks {
		if err == nil && (b.unreadable || b.dropped > 0) {
			err = s.Update(b.remove)
		}
	}
	return err
}

// NoteDropped counts events, given oldest first, against their blocks, in the transaction that drops them.
func NoteDropped(s *store.Store, tx *store.Tx, ids []event.ID) error {
	for len(ids) > 0 {
		// Not through tx, so that a damaged index cannot stop retention.
		items, _ := s.Entries(blocksAfter(ids[0], 1), s.Now())
		if len(items) == 0 {
			return nil
		}
		b, dropped := decodeBlock(items[0].Name, items[0].Value), 0
		if b.unreadable {
			return nil
		}
		for ; len(ids) > 0 && ids[0].Compare(b.before) < 0; ids = ids[1:] {
			if b.covers(ids[0]) {
				dropped++
			}
		}
		if err := b.addDropped(tx, dropped); err != nil {
			return err
		}
	}
	return nil
}

func (b *block) addDropped(tx *store.Tx, dropped int) error {
	if dropped == 0 {
		return nil
	}
	entry, _, err := tx.KV.Get(b.key())
	stored := decodeBlock(b.key().Name, entry.Value)
	if stored.unreadable {
		return err
	}
	stored.dropped += dropped
	return stored.putHeader(tx)
}
