package search

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store/wordindex"
)

// The index must list, for every text that Text.In would find, each word that Text.words asks for. A change to what is a word
// needs a new scheme in package wordindex.

// maxUnpacked bounds what a few bytes of gzip, which anybody can send, make the builder hold.
const maxUnpacked = 8 << 20

// Words is the wordindex.Words of all that a search for InRequest or less looks at.
func Words(e *event.Event, payload *event.Payload, add func(word []byte)) (listed bool) {
	received := &payload.Request
	body, err := received.DecodedBody(maxUnpacked, nil)
	if errors.Is(err, event.ErrTooLarge) {
		return false
	} else if err != nil {
		body = received.Body
	}
	unpacked := event.Payload{Request: event.Request{Path: received.Path, Query: received.Query, Body: body}}
	for _, data := range (&contents{payload: &unpacked}).parts(e, InRequest) {
		indexedWords(data, add)
	}
	return true
}

// indexedWords gives the words of data in lower case. One that follows an escape, as in %231042, is also given without it.
func indexedWords(data []byte, add func([]byte)) {
	data = fold(nil, data)
	for word := range wordsOf(data) {
		add(data[word.Start:word.End])
		if word.Start == 0 || data[word.Start-1] != '\\' && data[word.Start-1] != '%' {
			continue
		}
		for _, escape := range [...]string{"n", "23", "u00a0"} {
			if start := word.Start + len(escape); start < word.End && endsInSeparator(data[:start]) {
				add(data[start:word.End])
			}
		}
	}
}

// wordsOf yields, of folded data, each run of ASCII letters and digits, each run of other ones, and each other character that is
// not ASCII. So a word of ASCII ends at the same place however the bytes around it are decoded.
func wordsOf(data []byte) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for start := 0; start < len(data); {
			end := start
			for end < len(data) && (data[end]-'a' <= 'z'-'a' || data[end]-'0' <= 9) {
				end++
			}
			if end == start && data[start] >= utf8.RuneSelf {
				end += foreignWordSize(data[start:])
			}
			if end == start {
				start++
				continue
			}
			if !yield(Span{start, end}) {
				return
			}
			start = end
		}
	}
}

// foreignWordSize is zero for a byte that is not UTF-8.
func foreignWordSize(data []byte) int {
	first, size := utf8.DecodeRune(data)
	if size == 1 {
		return 0
	}
	for inWord(first) {
		next, more := utf8.DecodeRune(data[size:])
		if next < utf8.RuneSelf || !inWord(next) {
			break
		}
		size += more
	}
	return size
}

// words returns what an event must hold for the text to fit it at least so well, or nil if the index cannot tell.
func (t *Text) words(least Fit) (wanted wordindex.Wanted) {
	for _, spelling := range t.spellings {
		var words []string
		for span := range wordsOf(spelling) {
			word := spelling[span.Start:span.End]
			first, _ := utf8.DecodeRune(word)
			// A word at either end may be part of a longer one, and stray bytes may join those around them into characters.
			mayGoOn := least < Word && inWord(first) && (span.Start == 0 || span.End == len(spelling))
			if !mayGoOn && (first < utf8.RuneSelf || utf8.Valid(spelling)) {
				words = append(words, string(word))
			}
		}
		if len(words) == 0 {
			return nil
		}
		slices.SortStableFunc(words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		wanted = append(wanted, words[:min(len(words), maxWords)])
	}
	return wanted
}

// maxWords bounds the pages that a long text reads.
const maxWords = 8
