package alert

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event/refusal"
	"github.com/hookonce/hookonce/internal/routing/mask"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

// The limits on stored channels. Every node reads them all at each check.
const (
	maxStored     = 500
	maxStoredSize = 16 << 10
)

// record is a channel as it is stored, under its name.
type record struct {
	Version int          `json:"version"`
	Routes  []string     `json:"routes,omitempty"`
	Webhook string       `json:"webhook,omitempty"`
	Slack   string       `json:"slack,omitempty"`
	Email   *emailRecord `json:"email,omitempty"`
}

type emailRecord struct {
	Server   string   `json:"server"`
	Username string   `json:"username,omitempty"`
	Password string   `json:"password,omitempty"`
	From     string   `json:"from"`
	To       []string `json:"to"`
}

func (r *record) channel(name string) Channel {
	ways := config.Channels{Webhook: r.Webhook, Slack: r.Slack, Email: (*config.Email)(r.Email)}
	return Channel{Channel: config.Channel{Channels: ways, Routes: r.Routes}, Name: name, Origin: api.OriginStore, Version: r.Version}
}

func channelKey(name string) kv.Key { return kv.Key{Store: system.AlertChannels, Name: name} }

func allStored() kv.Range { return kv.Range{Store: system.AlertChannels, Limit: maxStored} }

func storedChannels(s *store.Store) ([]Channel, error) {
	items, err := s.Entries(allStored(), s.Now())
	channels, decodeErr := decodeChannels(items)
	return channels, cmp.Or(decodeErr, err)
}

func decodeChannels(items []kv.Item) (channels []Channel, err error) {
	for _, item := range items {
		var r record
		if err := json.Unmarshal(item.Value, &r); err != nil {
			return nil, err
		}
		channels = append(channels, r.channel(item.Name))
	}
	return channels, nil
}

// Masks makes Maskers for the stored channels, again only when those have changed. The zero value is ready.
type Masks struct{ last atomic.Pointer[madeMask] }

type madeMask struct {
	items        []kv.Item
	base, masker *mask.Masker
}

// Over returns a Masker that also knows the stored channels' secrets, or as many as can be read.
func (m *Masks) Over(base *mask.Masker, s *store.Store) *mask.Masker {
	items, _ := s.Entries(allStored(), s.Now())
	if len(items) == 0 {
		return base
	}
	same := func(a, b kv.Item) bool { return bytes.Equal(a.Value, b.Value) }
	if last := m.last.Load(); last != nil && last.base == base && slices.EqualFunc(items, last.items, same) {
		return last.masker
	}
	channels, _ := decodeChannels(items)
	ways := make([]config.Channels, len(channels))
	for i, each := range channels {
		ways[i] = each.Channels
	}
	made := &madeMask{items, base, base.WithChannels(ways...)}
	m.last.Store(made)
	return made.masker
}

// Save creates a channel if seen is zero, and else replaces that version. build is given what is kept now.
func Save(tx *store.Tx, name string, seen int, build func(kept config.Channels) (config.Channel, error)) (Channel, error) {
	kept, found, err := load(tx, name)
	switch {
	case err != nil:
		return Channel{}, err
	case found && seen == 0:
		return Channel{}, refusal.New(refusal.Conflict, "there is a channel named %q already; choose another name, or edit that one", name)
	case seen != kept.Version:
		return Channel{}, refusal.New(refusal.Changed, "nothing was saved, because the channel has been changed or deleted since you saw it")
	}
	next, err := build(kept.channel(name).Channels)
	if err != nil {
		return Channel{}, err
	}
	others, err := tx.KV.List(allStored())
	if err != nil {
		return Channel{}, err
	} else if !found && len(others) >= maxStored {
		return Channel{}, refusal.New(refusal.Conflict, "the store keeps at most %d alert channels; delete some", maxStored)
	}
	r := record{Version: seen + 1, Routes: next.Routes, Webhook: next.Webhook, Slack: next.Slack, Email: (*emailRecord)(next.Email)}
	value, err := json.Marshal(r)
	if err != nil {
		return Channel{}, err
	} else if len(value) > maxStoredSize {
		return Channel{}, refusal.New(refusal.Invalid, "%s: a channel's settings may take at most %d bytes", next.Kind(), maxStoredSize)
	}
	return r.channel(name), tx.KV.Put(channelKey(name), kv.Entry{Value: value})
}

// Delete removes a stored channel.
func Delete(tx *store.Tx, name string) error {
	if _, found, err := load(tx, name); err != nil {
		return err
	} else if !found {
		return NoSuchChannel(name)
	}
	_, err := tx.KV.Delete(channelKey(name))
	return err
}

// NoSuchChannel is the refusal of a name that no channel has.
func NoSuchChannel(name string) error {
	return refusal.New(refusal.NotFound, "there is no alert channel %.100q", name)
}

func load(tx *store.Tx, name string) (r record, found bool, err error) {
	if origin, _, _ := strings.Cut(name, ":"); origin != name && (origin == api.OriginFile || origin == originRoute) {
		return r, false, refusal.New(refusal.ReadOnly, "this channel is under alerts in the %s; change it there", origin)
	}
	entry, found, err := tx.KV.Get(channelKey(name))
	if found && err == nil {
		err = json.Unmarshal(entry.Value, &r)
	}
	return r, found, err
}
