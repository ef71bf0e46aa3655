package search_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/operate/actions"
	"github.com/hookonce/hookonce/internal/operate/search"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded"
	"github.com/hookonce/hookonce/internal/store/embedded/embeddedtest"
	"github.com/hookonce/hookonce/internal/store/retention"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/internal/store/wordindex"
	"github.com/hookonce/hookonce/kv"
)

var seeds = flag.Int("seeds", 4, "how many random histories the index is held to the scan in")

const (
	segmentSize = 256 << 10
	ample       = 1 << 30
)

var vocabulary = []string{
	"1042", "#1042", "991042", "INV-2024-0042", "INV-2024-00421", "ada@example.com", "nevada@example.com", "Ada Lovelace", "José",
	"Иван", "山田", "SECRET1042", "2024", "example",
}

// world is one or more nodes of a store, with small blocks.
type world struct {
	*testing.T
	*rand.Rand
	nodes    []*store.Store
	builders []*wordindex.Builder
	ahead    *atomic.Int64 // how far the clock has been moved; nil if it cannot be
	ids      []event.ID
	pageTime time.Duration
	// meanwhile runs when a builder reads an event.
	meanwhile func()
}

func newWorld(t *testing.T, seed uint64, nodes ...*store.Store) *world {
	w := &world{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), nodes: nodes, pageTime: time.Hour, meanwhile: func() {}}
	for _, s := range nodes {
		s.HorizonGrace = 0
	}
	for i := range 2 {
		builder := wordindex.NewBuilder(nodes[i%len(nodes)], ample, func(e *event.Event, payload *event.Payload, add func([]byte)) bool {
			w.meanwhile()
			return search.Words(e, payload, add)
		})
		builder.BlockEvents = 8
		w.builders = append(w.builders, builder)
	}
	return w
}

func embeddedWorld(t *testing.T, seed uint64, dir string) *world {
	ahead, start := &atomic.Int64{}, time.Now()
	now := func() time.Time { return start.Add(time.Duration(ahead.Load())) }
	w := newWorld(t, seed, embeddedtest.OpenWith(t, embedded.Options{Dir: dir, Now: now, Manual: true, SegmentSize: segmentSize}))
	w.ahead = ahead
	return w
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) node() *store.Store { return pick(w, w.nodes...) }

func (w *world) update(fn func(tx *store.Tx) error) {
	_, err := w.node().Submit(fn)
	require.NoError(w, err)
}

func (w *world) add(route string, age time.Duration, key string, request event.Request) event.ID {
	s := w.node()
	e := event.Event{
		ID: s.NewID(s.Now().Add(-age)), Route: route, Decision: pick(w, event.Answered, event.Rejected), BodySize: len(request.Body),
		Key: kv.Key{Store: "seen", Name: key},
	}
	w.update(func(tx *store.Tx) error { tx.Add(new(e), &event.Payload{Request: request}); return nil })
	w.ids = append(w.ids, e.ID)
	return e.ID
}

// addBodies adds events in the order given, a minute ago.
func (w *world) addBodies(route string, count int, body func(n int) string) (ids []event.ID) {
	for n := range count {
		ids = append(ids, w.add(route, time.Minute, "", event.Request{Body: []byte(body(n))}))
	}
	return ids
}

func (w *world) gzipped(body []byte) event.Request {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
	_, _ = writer.Write(body)
	require.NoError(w, writer.Close())
	return event.Request{Body: packed.Bytes(), Headers: event.Headers{{Name: "Content-Encoding", Value: "gzip"}}}
}

func (w *world) addAny() {
	a, b := pick(w, vocabulary...), pick(w, vocabulary...)
	request := event.Request{Body: fmt.Appendf(nil, `{"n":%d,"a":%+q,"b":"see\n%s"}`, w.IntN(1000), a, strings.ToUpper(b))}
	switch w.IntN(5) {
	case 0:
		request = event.Request{Path: "/" + a, Query: "b=" + url.QueryEscape(b)}
	case 1:
		request = w.gzipped(request.Body)
	}
	age := pick(w, 0, 3*time.Second, 3*time.Second, time.Duration(w.IntN(3600))*time.Second)
	w.add(pick(w, "acme-a", "acme-b", "other"), age, pick(w, "", "", "order:"+pick(w, vocabulary...), "1042"), request)
}

func (w *world) change(id event.ID, fn func(tx *store.Tx, e *event.Event) error) {
	w.update(func(tx *store.Tx) error {
		e, err := tx.Event(id)
		if err == nil {
			return fn(tx, e)
		} else if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		return err
	})
}

func (w *world) erase(id event.ID) {
	var routes routing.Live
	routes.Store(&routing.Table{Config: &config.Config{}})
	if e, err := w.node().Event(id); err == nil && !e.Erased {
		_, err := actions.New(w.node(), &routes).Do(id, actions.Request{Action: actions.Forget})
		require.NoError(w, err)
	}
}

func (w *world) drop(id event.ID) {
	w.change(id, func(tx *store.Tx, e *event.Event) error {
		tx.Drop(e)
		return wordindex.NoteDropped(w.nodes[0], tx, []event.ID{id})
	})
}

func (w *world) changeAny() {
	id, key := pick(w, w.ids...), "rerun:"+pick(w, vocabulary...)
	switch w.IntN(6) {
	case 0:
		w.erase(id)
	case 1:
		w.change(id, func(tx *store.Tx, e *event.Event) error {
			payload, err := tx.Payload(e)
			e.Key.Name = key
			tx.SaveWithPayload(e, payload)
			return err
		})
	case 2:
		w.change(id, func(tx *store.Tx, e *event.Event) error {
			e.Decision = event.Answered
			e.Record(event.Action{Note: key})
			tx.Save(e)
			return nil
		})
	case 3:
		w.drop(id)
	default:
		w.addAny()
	}
}

func (w *world) entries(name string) []kv.Item {
	items, err := w.node().Entries(kv.Range{Store: name, Limit: 10_000}, w.node().Now())
	require.NoError(w, err)
	return items
}

func (w *world) damage(name string) {
	if items := w.entries(name); len(items) > 0 {
		item := pick(w, items...)
		value := slices.Clone(item.Value)
		value[w.IntN(len(value))] ^= 1
		w.update(func(tx *store.Tx) error {
			return tx.KV.Put(kv.Key{Store: name, Name: item.Name}, kv.Entry{Value: value})
		})
	}
}

func (w *world) build() { require.NoError(w, pick(w, w.builders...).Round(w.Context())) }

// answer is every hit of a search, and each page as a client would see it.
func (w *world) answer(indexed, ranked bool, query search.Query) (hits, pages []string) {
	scanner := search.New(w.node())
	if scanner.FewEvents, scanner.PageTime = 0, w.pageTime; !indexed {
		scanner.FewEvents = 10_000
	}
	next := scanner.Next
	if ranked {
		next = scanner.NextBest
	}
	for text := ""; ; {
		cursor, ok := search.ParseCursor(text)
		require.True(w, ok)
		page, err := next(w.Context(), query, &cursor)
		require.NoError(w, err)
		for _, hit := range page {
			hits = append(hits, fmt.Sprint(hit.Event.ID, hit.Match))
		}
		text = cursor.String()
		if pages = append(pages, fmt.Sprint(len(page), text, cursor.Examined, cursor.Total)); text == "" {
			return hits, pages
		}
	}
}

func (w *world) compareWithScan() {
	query := search.Query{Text: pick(w, vocabulary...), Scope: pick(w, search.InBody, search.InRequest, search.InRequest)}
	query.Filter = pick(w, store.Filter{}, store.Filter{}, store.Filter{Route: "other"}, store.Filter{Within: event.RouteSet{"acme-*"}},
		store.Filter{Classes: store.ClassesOf(event.Answered)}, store.Filter{}.Between(pick(w, w.ids...), pick(w, w.ids...)))
	query.Filter.Oldest, query.Filter.Limit = w.IntN(2) == 0, pick(w, 7, 1000)
	if query.Trusted = w.IntN(2) == 0; w.IntN(2) == 0 {
		query.Shown = func(_ *event.Event, _ *event.Payload, _ search.Place, text string) string {
			return strings.ReplaceAll(text, "SECRET", "***")
		}
	}
	ranked := query.Scope == search.InRequest && w.IntN(4) > 0
	w.pageTime = pick(w, 0, time.Hour, time.Hour)
	want, _ := w.answer(false, ranked, query)
	got, _ := w.answer(true, ranked, query)
	require.Equal(w, want, got, "%+v", query)
}

func (w *world) runAtRandom(steps int) {
	for range 40 {
		w.addAny()
	}
	depth := 0
	w.meanwhile = func() {
		if depth++; depth == 1 && w.IntN(25) == 0 {
			w.changeAny()
			w.compareWithScan()
		}
		depth--
	}
	for range steps {
		switch n := w.IntN(20); {
		case n < 3:
			w.build()
		case n == 3:
			w.damage(pick(w, system.SearchPages, system.SearchPages, system.SearchBlocks))
		case n < 7 && w.ahead != nil:
			w.ahead.Add(int64(pick(w, 5*time.Second, 5*time.Second, 5*time.Second, -time.Minute, 2*time.Hour)))
		case n < 14:
			w.changeAny()
		default:
			w.compareWithScan()
		}
	}
	w.meanwhile = func() {}
	w.build()
	w.build()
	require.NotEmpty(w, w.entries(system.SearchBlocks))
}

func TestTheIndexChangesNoAnswer(t *testing.T) {
	t.Parallel()
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			embeddedWorld(t, seed, "").runAtRandom(200)
		})
	}
}

// candidates is how many events a search for a word would have to read.
func (w *world) candidates(word string) (n int) {
	lookup, err := wordindex.Look(w.node(), store.Filter{Limit: 10_000}, wordindex.Wanted{{word}})
	require.NoError(w, err)
	for !lookup.Done() {
		stretch, err := lookup.Next()
		require.NoError(w, err)
		if n += len(stretch.Candidates); !stretch.Indexed {
			events, err := w.node().Events(w.Context(), stretch.Filter)
			require.NoError(w, err)
			n += len(events)
		}
	}
	return n
}

func numbered(n int) string {
	var body strings.Builder
	for i := range 20 {
		fmt.Fprintf(&body, "item%dof%d ", i, n)
	}
	return fmt.Sprintf("order %d %s", n, body.String())
}

func TestFullBlocksNameEveryHolderAndFewOthers(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	w.builders = []*wordindex.Builder{wordindex.NewBuilder(w.node(), ample, search.Words)}
	w.addBodies("r", 4096, func(n int) string { return fmt.Sprint(numbered(n), " third", n%3) })
	w.build()
	assert.Less(t, w.candidates("nowhere"), 2000, "a hash can be that of a common word")
	assert.Equal(t, 4096, w.candidates("order"))
	for text, want := range map[string]int{"item7of4095": 1, "order 0": 1, "third1": 1365} {
		for _, classes := range [][]event.Class{nil, store.ClassesOf(event.Answered, event.Rejected)} {
			scanner, cursor := search.New(w.node()), search.Cursor{}
			query := search.Query{Text: text, Scope: search.InRequest, Filter: store.Filter{Limit: 5000, Classes: classes}}
			hits, err := scanner.NextBest(t.Context(), query, &cursor)
			require.NoError(t, err)
			assert.Len(t, hits, want, text)
			assert.True(t, cursor.InsideWords())
		}
	}
}

func TestTheIndexMendsItself(t *testing.T) {
	t.Parallel()
	for name, upset := range map[string]func(w *world){
		"a late event": func(w *world) {
			w.nodes[0] = store.New(w.node().Reader.(store.Backend)) // whose commits meet their deadlines
			w.add("r", time.Hour, "", event.Request{Body: []byte("late")})
		},
		"an erasure":       func(w *world) { w.erase(w.ids[20]) },
		"a damaged header": func(w *world) { w.damage(system.SearchBlocks) },
		"lost pages": func(w *world) {
			for _, page := range w.entries(system.SearchPages) {
				w.update(func(tx *store.Tx) error {
					_, err := tx.KV.Delete(kv.Key{Store: system.SearchPages, Name: page.Name})
					return err
				})
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := embeddedWorld(t, 1, "")
			w.addBodies("r", 44, numbered)
			w.build()
			before := w.candidates("nowhere")
			upset(w)
			require.Greater(t, w.candidates("nowhere"), before)
			w.build()
			assert.Less(t, w.candidates("nowhere"), 8)
			assert.Empty(t, w.entries(system.SearchFlags))

			settled := w.entries(system.SearchBlocks)
			w.build()
			assert.Equal(t, settled, w.entries(system.SearchBlocks), "a round with nothing to do builds nothing")
		})
	}
}

func TestAnEventWithTooManyWordsIsAlwaysRead(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	var body []byte
	for n := range 270_000 {
		body = fmt.Appendf(body, "%x ", n)
	}
	w.add("r", time.Hour, "", event.Request{Body: append(body, "needle"...)})
	w.addBodies("r", 7, numbered)
	w.build()
	require.Len(t, w.entries(system.SearchBlocks), 1)
	assert.NotZero(t, w.candidates("needle"))
}

func TestAHugeBodyIsNotUnpackedForTheIndex(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	request := w.gzipped(make([]byte, 64<<10))
	request.Body = append(bytes.Repeat(request.Body, 129), w.gzipped([]byte("needle")).Body...)
	assert.False(t, search.Words(&event.Event{}, &event.Payload{Request: request}, func([]byte) {}))
	w.add("r", time.Hour, "", request)
	w.addBodies("r", 7, numbered)
	w.build()
	require.Len(t, w.entries(system.SearchBlocks), 1)
	assert.NotZero(t, w.candidates("needle"))
}

func TestACommitThatOutlastsTheGraceIsStillFound(t *testing.T) {
	t.Parallel()
	embeddedWorld(t, 1, "").stallACommit()
}

func (w *world) stallACommit() {
	w.addBodies("r", 16, numbered)
	s := store.New(&stallingBackend{Backend: w.node().Reader.(store.Backend), stall: w.build})
	s.HorizonGrace = 0
	require.NoError(w, s.Update(func(tx *store.Tx) error {
		e := &event.Event{ID: s.NewID(s.Now().Add(-time.Hour)), Route: "r", Decision: event.Answered}
		tx.Add(e, &event.Payload{Request: event.Request{Body: []byte("stalled")}})
		return nil
	}))
	require.Len(w, w.entries(system.SearchBlocks), 2)
	hits, _ := w.answer(true, true, search.Query{Text: "stalled", Scope: search.InRequest, Filter: store.Filter{Limit: 9}})
	assert.Len(w, hits, 1)
}

// stallingBackend is that of a node which stalls before each commit, and dies after the first that it makes.
type stallingBackend struct {
	store.Backend
	stall func()
	dead  bool
}

func (b *stallingBackend) Commit(change *store.Change) (store.Receipt, error) {
	if b.dead {
		return nil, store.ErrUnavailable
	}
	b.stall()
	receipt, err := b.Backend.Commit(change)
	b.dead = err == nil
	return receipt, err
}

func TestStrangersAloneDoNotBeginTheIndex(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	for _, id := range w.addBodies("r", 16, numbered)[7:] {
		w.change(id, func(tx *store.Tx, e *event.Event) error { e.Unchecked = true; tx.Save(e); return nil })
	}
	w.build()
	assert.Empty(t, w.entries(system.SearchState))
}

func TestNewEventsAreNotFlaggedAfterTheClockHasJumpedBack(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	w.addBodies("r", 16, numbered)
	w.build()
	w.ahead.Add(-int64(24 * time.Hour))
	w.build()
	w.add("r", 0, "", event.Request{})
	assert.Empty(t, w.entries(system.SearchFlags))
}

func TestTheIndexShrinksWithRetention(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	for range 8 {
		w.addBodies("short", 3, func(int) string { return "gone" })
		w.addBodies("long", 1, numbered)
		w.ahead.Add(int64(time.Second))
	}
	w.builders = w.builders[:1]
	w.builders[0].BlockEvents = 4
	w.build()
	require.Len(t, w.entries(system.SearchBlocks), 8)
	keeper := retention.New(w.node(), func() config.Storage { return config.Storage{Retention: 48 * time.Hour, MaxSize: 1 << 30} })
	keeper.Routes = func() []*config.Route { return []*config.Route{{Name: "short", Retention: time.Minute}} }
	for _, step := range []struct {
		after  time.Duration
		blocks int
	}{{10 * time.Minute, 2}, {50 * time.Hour, 0}} {
		w.ahead.Add(int64(step.after))
		require.NoError(t, keeper.Round(t.Context(), w.node().Now()))
		w.build()
		assert.Len(t, w.entries(system.SearchBlocks), step.blocks)
	}
	assert.Empty(t, w.entries(system.SearchPages))
}

func TestTheIndexGivesItsRoomToEvents(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	w.addBodies("r", 32, numbered)
	w.build()
	usage, err := w.node().Usage(t.Context())
	require.NoError(t, err)
	crowded := wordindex.NewBuilder(w.node(), (usage.Live-1)/74*100, search.Words)
	crowded.BlockEvents = 8
	require.ErrorIs(t, crowded.Round(t.Context()), store.ErrFull)
	assert.Len(t, w.entries(system.SearchBlocks), 3, "one block makes enough room, and is not built again")
	w.build()
	assert.Len(t, w.entries(system.SearchBlocks), 4)
}

func TestPagesWithAnErasedPersonsWordsLeaveTheDisk(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	w := embeddedWorld(t, 1, dir)
	folder := w.node().Reader.(*embedded.Backend)
	w.addBodies("r", 8, numbered)
	// The pages go to other journal files than the event, which are in full use.
	fillFile := func() {
		noise := make([]byte, segmentSize)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		w.add("r", 0, "", event.Request{Body: noise})
		require.NoError(t, folder.Checkpoint())
	}
	fillFile()
	var pages [][]byte
	for range 2 { // also those of a block that has been replaced
		w.build()
		for _, page := range w.entries(system.SearchPages) {
			if strings.Contains(page.Name, "words") {
				pages = append(pages, page.Value)
			}
		}
		fillFile()
		w.update(func(tx *store.Tx) error { return tx.Flag(w.ids[0]) })
	}
	onDisk := func() (found bool) {
		require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path)
			found = found || slices.ContainsFunc(pages, func(page []byte) bool { return bytes.Contains(data, page) })
			return err
		}))
		return found
	}
	require.True(t, onDisk())
	w.erase(w.ids[3])
	assert.Empty(t, w.entries(system.SearchPages))
	for range 20 { // each round has a time limit
		require.NoError(t, folder.Maintain())
	}
	assert.False(t, onDisk())
}

func TestSalvageAndVerifysCountLeaveTheIndexOut(t *testing.T) {
	t.Parallel()
	from, into := embedded.Options{Dir: t.TempDir()}, embedded.Options{Dir: t.TempDir()}
	t.Run("with an index", func(t *testing.T) {
		w := embeddedWorld(t, 1, from.Dir)
		w.addBodies("r", 8, numbered)
		w.build()
		require.NotEmpty(t, w.entries(system.SearchPages))
		found, err := w.node().Reader.(*embedded.Backend).Verify(t.Context(), func(_, _ int64) {})
		require.NoError(t, err)
		assert.Zero(t, found.Keys)
	})
	salvaged, err := embedded.Salvage(t.Context(), from, into, func(*store.Store) error { return nil }, func(_, _ int64) {})
	require.NoError(t, err)
	assert.Equal(t, embedded.Salvaged{Events: 8}, salvaged)
}

func TestWordsOfDroppedEventsDoNotStay(t *testing.T) {
	t.Parallel()
	for name, forget := range map[string]func(w *world){
		"an hour later":           func(w *world) { w.ahead.Add(int64(61 * time.Minute)); w.build() },
		"when a person is erased": func(w *world) { require.NoError(w, wordindex.ForgetDropped(w.node())) },
	} {
		w := embeddedWorld(t, 1, "")
		w.addBodies("r", 8, numbered)
		w.build()
		pages := w.entries(system.SearchPages)
		w.drop(w.ids[0])
		w.build()
		require.Equal(t, pages, w.entries(system.SearchPages), "one drop is not worth a new block")
		forget(w)
		assert.Empty(t, w.entries(system.SearchPages), name)
	}
}

func TestABlockIsGivenUpIfAnEventIsErasedWhileItIsBuilt(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	w.addBodies("r", 8, numbered)
	w.meanwhile = func() { w.erase(w.ids[0]) }
	w.build()
	assert.Empty(t, w.entries(system.SearchPages))
}

func TestPagesAndProgressSayNothingOfOtherRoutes(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	for n := range 30 {
		w.add("acme", time.Duration(n+1)*time.Minute, "", event.Request{Body: []byte(vocabulary[n%3])})
	}
	query := search.Query{Text: "1042", Scope: search.InRequest, Filter: store.Filter{Within: event.RouteSet{"acme"}, Limit: 4}}
	_, alone := w.answer(true, true, query)
	for n := range 90 {
		w.add("other", time.Duration(n+1)*20*time.Second, "", event.Request{Body: []byte("1042")})
	}
	w.build()
	w.add("other", time.Hour, "", event.Request{Body: []byte("1042")})
	_, beside := w.answer(true, true, query)
	assert.Equal(t, alone, beside)
}

func TestPagesSayNothingOfWhatTheIndexHolds(t *testing.T) {
	t.Parallel()
	w := embeddedWorld(t, 1, "")
	w.builders = []*wordindex.Builder{wordindex.NewBuilder(w.node(), ample, search.Words)}
	w.addBodies("acme", 5001, func(int) string { return "password" })
	pagesFor := func(query search.Query, text string) []string {
		query.Text, query.Scope, query.Filter.Limit = text, search.InRequest, 50
		_, pages := w.answer(true, true, query)
		return pages
	}
	ofRoutes := search.Query{Filter: store.Filter{Within: event.RouteSet{"acme"}}}
	behind := pagesFor(ofRoutes, "nowhere")
	w.build()
	assert.Equal(t, behind, pagesFor(ofRoutes, "nowhere"), "other routes can keep the index behind")

	masked := search.Query{Shown: func(*event.Event, *event.Payload, search.Place, string) string { return "***" }}
	assert.Equal(t, pagesFor(masked, "nowhere"), pagesFor(masked, "password"), "a guess at a masked word is not confirmed")
}
