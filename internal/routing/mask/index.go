package mask

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/internal/event/credential"
)

const (
	// sureLength of a secret's start settle that it is there, which bounds the work at any one place in a text.
	sureLength = 48
	// wholeWordBelow is the length under which an ordinary secret is not looked for inside longer words.
	wholeWordBelow = 16
	// ellipsis ends a message that was cut short.
	ellipsis = "…"

	filterBits = 1 << 12
)

// index finds known secrets in one pass over a text. The zero value is empty.
type index struct {
	byStart map[string][]secret     // by their first MinLength bytes, which thousands may share; sorted
	starts  [filterBits / 64]uint64 // a bit for the hash of each start, to pass over most text without a look-up
}

type secret struct {
	text string
	keep int // this much of its start only says where it stands, and is shown
}

func (s secret) compare(other secret) int {
	return cmp.Or(strings.Compare(s.text, other.text), s.keep-other.keep)
}

func startBit(text string) uint32 {
	word := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return word * 2654435761 >> 16 % filterBits
}

// spellings gives a secret in the forms that undoing escapes does not lead back from. Some may be the same.
func spellings(text string, keep int) iter.Seq[secret] {
	return func(yield func(secret) bool) {
		for i, form := range [...]string{text, unescape(text), strings.ReplaceAll(text, " ", "+"), strings.ToLower(text)} {
			if (i == 0 || form != text) && len(form) >= max(credential.MinLength, keep+1) && !yield(secret{form, keep}) {
				return
			}
		}
	}
}

// indexOf takes over a sorted list.
func indexOf(secrets []secret) (x index) {
	for secrets = slices.Compact(secrets); len(secrets) > 0; {
		start, n := secrets[0].text[:credential.MinLength], 1
		for n < len(secrets) && strings.HasPrefix(secrets[n].text, start) {
			n++
		}
		x.set(start, secrets[:n:n])
		secrets = secrets[n:]
	}
	return x
}

func (x *index) add(text string, keep int) {
	for s := range spellings(text, keep) {
		x.insert(s)
	}
}

func (x *index) insert(s secret) {
	start := s.text[:credential.MinLength]
	if at, known := slices.BinarySearchFunc(x.byStart[start], s, secret.compare); !known {
		x.set(start, slices.Insert(x.byStart[start], at, s))
	}
}

func (x *index) set(start string, secrets []secret) {
	if x.byStart == nil {
		x.byStart = map[string][]secret{}
	}
	bit := startBit(start)
	x.byStart[start] = secrets
	x.starts[bit/64] |= 1 << (bit % 64)
}

func (x *index) has(text string) bool {
	return len(text) >= credential.MinLength && slices.Contains(x.byStart[text[:credential.MinLength]], secret{text: text})
}

func (x *index) find(found []credential.Span, text string) []credential.Span {
	if x.byStart == nil {
		return found
	}
	for at := 0; at+credential.MinLength <= len(text); at++ {
		if bit := startBit(text[at:]); x.starts[bit/64]&(1<<(bit%64)) == 0 {
			continue
		}
		next := at
		for _, s := range x.byStart[text[at:at+credential.MinLength]] {
			if length := s.lengthAt(text, at); length > s.keep {
				found, next = append(found, credential.Span{Start: at + s.keep, End: at + length}), max(next, at+length-credential.MinLength)
			}
		}
		at = next
	}
	return found
}

// lengthAt returns how much of the secret stands at a place: all of it, the start that a cut has left, or nothing.
func (s secret) lengthAt(text string, at int) int {
	rest, n := text[at:], 0
	for n < len(rest) && n < len(s.text) && rest[n] == s.text[n] {
		n++
	}
	if n < len(s.text) {
		switch start := rest[min(s.keep, n):n]; {
		case len(start) >= sureLength,
			len(start) >= credential.MinLength && strings.HasPrefix(rest[n:], ellipsis),
			len(start) >= 2*credential.MinLength && n == len(rest) && !credential.Ordinary(start):
			return n
		}
		return 0
	}
	insideWord := at > 0 && credential.IsAlphanumeric(text[at-1]) && credential.IsAlphanumeric(rest[0]) ||
		n < len(rest) && credential.IsAlphanumeric(rest[n]) && credential.IsAlphanumeric(rest[n-1])
	if insideWord && n-s.keep < wholeWordBelow && credential.Ordinary(s.text[s.keep:]) {
		return 0
	}
	return n
}
