package search

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Pieces that meet in every way in which a word can begin or end.
var pieces = strings.Split("1042|42|a|n|u|Ada|INV|-|#|@|.| |+|/|\"|&|'|\\|%|\\n|\\u00a0|\\u00e9|%23|%41|%2|é|É|Иван|ß|注|の|€|🎉|٣|\u0301|"+
	"\xe9|\xc3|\xa9|\xe6\xb3|\ufffd", "|")

func TestTheIndexHasTheWordsOfEveryTextThatIsFound(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int) (text string) {
		for range random.IntN(most + 1) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	asked := map[Fit]int{}
	for range 1500 {
		typed := pieces[random.IntN(len(pieces))] + join(3)
		text := NewText(typed)
		wanted := [...][][]string{Part: text.words(Part), Word: text.words(Word)}
		for range 30 {
			data := join(2) + string(text.spellings[random.IntN(len(text.spellings))]) + join(2)
			held := map[string]bool{}
			indexedWords([]byte(data), func(word []byte) { held[string(word)] = true })
			allHeld := func(words []string) bool { return !slices.ContainsFunc(words, func(w string) bool { return !held[w] }) }
			for fit, _ := text.In([]byte(data)); fit > None; fit-- {
				if wanted[fit] != nil {
					asked[fit]++
					require.True(t, slices.ContainsFunc(wanted[fit], allHeld), "%q in %q: %q", typed, data, wanted[fit])
				}
			}
		}
	}
	require.Greater(t, min(asked[Part], asked[Word]), 2000)
}

func TestWhatPeopleTypeCanBeLookedUp(t *testing.T) {
	t.Parallel()
	for _, typed := range []string{"1042", "#1042", "INV-2024-0042", "ada@example.com", "José Müller", "Иван", "山田", "O'Neil"} {
		require.NotNil(t, NewText(typed).words(Word), typed)
	}
}
