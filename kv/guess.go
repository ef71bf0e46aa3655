package kv

import (
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// A wrong guess costs a second run, and about three times what a right one saves. So guessing starts after sureAfter transactions
// have found nothing, and ends once more than one in missPenalty finds a key.
const (
	sureAfter   = 32
	missPenalty = 8
)

// Odds learns in which of the users' stores nearly every key that is asked for is absent, as in one of event IDs. Its zero value
// is ready, and safe for concurrent use.
type Odds struct {
	scores [4096]atomic.Int32 // stores that share one only make each other's guesses worse
}

func (o *Odds) score(store string) *atomic.Int32 {
	return &o.scores[xxhash.Sum64String(store)%uint64(len(o.scores))]
}

// Guess has the transaction teach the odds and, if it is a first run, take a key as absent without reading it where they favour
// that. It is only for a Source whose commit refuses a transaction that saw a key otherwise than it is. What does not wait
// for that commit, such as an outgoing call or an error, must follow Confirm.
func (tx *Tx) Guess(odds *Odds, firstRun bool) { tx.odds, tx.mayGuess = odds, firstRun }

// Confirm reads the keys that were guessed at, and ends the guessing. If one exists or cannot be read, the transaction fails with
// ErrRestart, so that the next run meets that where it asks for the key.
func (tx *Tx) Confirm() {
	tx.mayGuess = false
	for i := range tx.accesses {
		if a := &tx.accesses[i]; a.guessed && tx.err == nil {
			a.guessed = false
			if _, found, err := tx.source.Entry(a.Key); found || err != nil {
				tx.err = ErrRestart
			}
		}
	}
}

func (tx *Tx) read(a *Access) (err error) {
	if tx.odds == nil || IsSystem(a.Key.Store) {
		a.Stored, a.Found, err = tx.source.Entry(a.Key)
		return err
	}
	score := tx.odds.score(a.Key.Store)
	was := score.Load()
	if a.guessed = tx.mayGuess && was >= sureAfter; !a.guessed {
		a.Stored, a.Found, err = tx.source.Entry(a.Key)
	}
	sameStore := func(earlier Access) bool { return earlier.Key.Store == a.Key.Store }
	if a.Found && was > 0 {
		score.Add(-missPenalty)
	} else if !a.Found && was < 2*sureAfter && tx.mayGuess && !slices.ContainsFunc(tx.accesses, sameStore) {
		score.Add(1) // once a transaction, since one key that exists is enough to cost it a run
	}
	return err
}
