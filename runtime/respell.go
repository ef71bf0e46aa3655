package runtime

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/kv"
)

// Some text reads differently than it did in the first release: that in a declared charset, dates, some numbers. Keys stored
// then may have been built from it in any way, even hashed, and they must still stop their repeats. So a request that would
// pass, after a run that met such text and then used a key, gets a second run on the other spellings, which changes nothing.
// Beside an older node the former spellings come first, since that node looks for no others.

// SpellingStore holds, for each route, since when it has spelt its keys as this version does.
const SpellingStore = kv.SystemPrefix + "spelling"

// switchTime is how long another node may take to learn that the last older one has stopped.
const switchTime = time.Minute

// Respell returns text or its former spelling, as the run calls for. The former one must tell apart what text does.
func (h *Host) Respell(text, former string) string {
	if text != former && h.SpellsFormerly() {
		return former
	}
	return text
}

// SpellsFormerly is Respell for a value that is known to differ: it reports whether to take the former one.
func (h *Host) SpellsFormerly() bool {
	h.outermost().respells.Store(true)
	return h.in.BesideOlderNode != h.in.secondRun
}

// repeatInOtherSpelling returns the second run's result, if that was stopped by a key in place of one of the first's.
func (c *Chain) repeatInOtherSpelling(in Input, tx *kv.Tx, first []event.Step) (Result, bool) {
	since, switched := c.switchedAt(tx, !in.BesideOlderNode)
	if !switched {
		return Result{}, false
	}
	source := beforeRun{tx, map[kv.Key]kv.Access{}}
	for _, access := range tx.Accesses() {
		source.touched[access.Key] = access
	}
	var scratch kv.Tx
	scratch.Begin(source, new(kv.Locks), tx.Now())
	defer scratch.Release()
	in.secondRun = true
	result, _ := c.run(&in, &scratch)
	if result.Decision != event.Rejected || result.Parts != nil || result.Reply.Status >= http.StatusMultipleChoices {
		return Result{}, false
	}
	replacing := standIns(first, result.Steps)
	for _, access := range scratch.Accesses() {
		// A later key only looks like a former one: 01/02 was the 2nd of January, and may now be the 1st of February.
		isEarly := access.Stored.Owner.Timestamp().Before(since.Add(switchTime))
		isSettingOrCount := access.Stored.Owner.IsZero() || access.Written && access.Stored.Expires.IsZero()
		if replacing[access.Key] && !isSettingOrCount && (isEarly || in.BesideOlderNode) {
			DiscardWrites(tx, result.Steps)
			return result, true
		}
	}
	return Result{}, false
}

// standIns are the keys that the second run found just where the first looked in vain. Other text can also send a function
// down another branch, whose keys say nothing about this event.
func standIns(first, second []event.Step) map[kv.Key]bool {
	found := map[kv.Key]bool{}
	for i := range min(len(first), len(second)) {
		for j := range min(len(first[i].Keys), len(second[i].Keys)) {
			if own, other := first[i].Keys[j], second[i].Keys[j]; other.Found && !own.Found && own.Key.Store == other.Key.Store {
				found[other.Key] = true
			}
		}
	}
	return found
}

// switchedAt returns when the route took up the present spellings. If it has not, and may, it does so now.
func (c *Chain) switchedAt(tx *kv.Tx, mayNow bool) (since time.Time, switched bool) {
	if known := c.switched.Load(); known != nil {
		return *known, true
	}
	key := kv.Key{Store: SpellingStore, Name: c.Route}
	entry, found, _ := tx.Get(key) // a failure voids the transaction
	if found && json.Unmarshal(entry.Value, &since) == nil {
		c.switched.Store(&since)
		return since, true
	}
	value, _ := tx.Now().MarshalJSON()
	return tx.Now(), mayNow && tx.Put(key, kv.Entry{Value: value}) == nil
}

// beforeRun is the keys as they were before a transaction's writes. It reads through that transaction, under its locks.
type beforeRun struct {
	tx      *kv.Tx
	touched map[kv.Key]kv.Access
}

func (b beforeRun) Entry(key kv.Key) (kv.Entry, bool, error) {
	if access, found := b.touched[key]; found {
		return access.Stored, access.Found, nil
	}
	return b.tx.Get(key)
}

func (b beforeRun) Entries(r kv.Range, _ time.Time) ([]kv.Item, error) {
	items, err := b.tx.List(r)
	return slices.DeleteFunc(items, func(item kv.Item) bool {
		access, touched := b.touched[kv.Key{Store: r.Store, Name: item.Name}]
		return touched && !access.Found
	}), err
}
