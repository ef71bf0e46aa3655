package wordindex

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// A page of words is a string of bits:
//
//	number of hashes + 1, and for each:  gap from the hash before  number of events  each event's gap from the one before
//
// Numbers of things are in Elias's gamma code and gaps in Rice's. A word in one event takes about two bytes, and a word in all
// of them a bit for each.

// posting is a hash in the upper half and an event's number in the lower.
type posting uint64

func (p posting) hash() uint32  { return uint32(p >> 32) }
func (p posting) event() uint32 { return uint32(p) }

// hashOf has 32 bits, of which a block uses the upper hashBits.
func (b *block) hashOf(word []byte) uint32 {
	const odd = 0x9e3779b97f4a7c15
	return uint32((xxhash.Sum64(word) ^ b.salt) * odd >> 32)
}

// placeOf splits a hash of hashBits into its page and the rest.
func (b *block) placeOf(hash uint32) (page int, rest uint32) {
	restBits := b.hashBits - b.pageBits
	return int(hash >> restBits), hash & (1<<restBits - 1)
}

// riceBits is the parameter for count values that are spread over a range.
func riceBits(spread, count int) int { return max(bits.Len(uint(spread/max(count, 1)))-1, 0) }

func countHashes(sorted []posting) (n int) {
	for i, p := range sorted {
		if i == 0 || p.hash() != sorted[i-1].hash() {
			n++
		}
	}
	return n
}

// encodeWords takes the sorted and distinct postings of one page.
func (b *block) encodeWords(postings []posting) []byte {
	w := bitWriter{data: make([]byte, 0, 2*len(postings)+16)}
	w.gamma(uint32(countHashes(postings) + 1))
	for nextHash := uint32(0); len(postings) > 0; {
		count := 1
		for count < len(postings) && postings[count].hash() == postings[0].hash() {
			count++
		}
		_, hash := b.placeOf(postings[0].hash())
		w.rice(hash-nextHash, b.gapBits)
		w.gamma(uint32(count))
		k, nextEvent := riceBits(b.events, count), uint32(0)
		for _, p := range postings[:count] {
			w.rice(p.event()-nextEvent, k)
			nextEvent = p.event() + 1
		}
		postings, nextHash = postings[count:], hash+1
	}
	return w.finish()
}

// eventsWith returns the events that a page lists for the rest of a hash.
func (b *block) eventsWith(page []byte, wanted uint32) (events eventSet) {
	r := bitReader{data: page}
	for left, hash := r.gamma()-1, uint32(0); left > 0; left, hash = left-1, hash+1 {
		if hash += r.rice(b.gapBits); hash > wanted {
			break
		}
		count := int(r.gamma())
		k, n := riceBits(b.events, count), 0
		for range count {
			if n += int(r.rice(k)); hash == wanted {
				events.add(n)
			}
			n++
		}
	}
	return events
}

// bitWriter fills each byte from its lowest bit.
type bitWriter struct {
	data    []byte
	pending uint64
	used    int
}

// put writes the lowest size bits, up to 32.
func (w *bitWriter) put(value uint32, size int) {
	w.pending |= uint64(value) & (1<<size - 1) << w.used
	if w.used += size; w.used >= 32 {
		w.data = binary.LittleEndian.AppendUint32(w.data, uint32(w.pending))
		w.pending, w.used = w.pending>>32, w.used-32
	}
}

func (w *bitWriter) unary(zeros int) {
	for ; zeros >= 32; zeros -= 32 {
		w.put(0, 32)
	}
	w.put(1<<zeros, zeros+1)
}

func (w *bitWriter) rice(value uint32, k int) {
	w.unary(int(value >> k))
	w.put(value, k)
}

func (w *bitWriter) gamma(positive uint32) {
	size := bits.Len32(positive) - 1
	w.unary(size)
	w.put(positive, size)
}

// finish pads the bits, so that a reader can always load a whole word.
func (w *bitWriter) finish() []byte {
	return append(binary.LittleEndian.AppendUint32(w.data, uint32(w.pending)), make([]byte, 8)...)
}

// bitReader reads what has passed its checksum.
type bitReader struct {
	data []byte
	at   int
}

func (r *bitReader) peek() uint32 {
	return uint32(binary.LittleEndian.Uint64(r.data[r.at>>3:]) >> (r.at & 7))
}

func (r *bitReader) take(size int) uint32 {
	value := r.peek() & (1<<size - 1)
	r.at += size
	return value
}

func (r *bitReader) unary() (zeros int) {
	for ; r.peek() == 0; r.at += 32 {
		zeros += 32
	}
	rest := bits.TrailingZeros32(r.peek())
	r.at += rest + 1
	return zeros + rest
}

func (r *bitReader) rice(k int) uint32 {
	high := uint32(r.unary())
	return high<<k | r.take(k)
}

func (r *bitReader) gamma() uint32 {
	size := r.unary()
	return 1<<size | r.take(size)
}
