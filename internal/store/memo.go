package store

import (
	"sync"

	"github.com/hookonce/hookonce/kv"
)

// Memo keeps answers that were read from the store for as long as they hold. Its zero value is ready, and safe for concurrent use.
type Memo[V any] struct {
	mu   sync.Mutex
	kept map[string]answer[V]
}

type answer[V any] struct {
	asOf  any
	value V
}

// Get returns the key's answer, from read unless it has one under an equal asOf: a Stamp, with whatever else the answer depends on.
// Callers share the answer, and must not change it.
func (m *Memo[V]) Get(key string, asOf any, read func() (V, error)) (V, error) {
	m.mu.Lock()
	known := m.kept[key]
	m.mu.Unlock()
	if known.asOf == asOf {
		return known.value, nil
	}
	value, err := read()
	if err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.kept == nil {
			m.kept = map[string]answer[V]{}
		}
		m.kept[key] = answer[V]{asOf, value}
	}
	return value, err
}

// AllEntries returns the live entries of a system store, by name.
func (s *Store) AllEntries(name string) (map[string]kv.Entry, error) {
	entries := map[string]kv.Entry{}
	for page := (kv.Range{Store: name, Limit: 2000}); ; {
		items, err := s.Entries(page, s.Now())
		for _, item := range items {
			entries[item.Name], page.After = item.Entry, item.Name
		}
		if err != nil || len(items) < page.Limit {
			return entries, err
		}
	}
}

// Mirror is AllEntries, read again only when the store's Stamp has risen. Some of the entries may have expired since.
func (s *Store) Mirror(name string) (map[string]kv.Entry, error) {
	return s.mirrors.Get(name, s.Stamp(name), func() (map[string]kv.Entry, error) { return s.AllEntries(name) })
}
