// Package alert tells people what needs attention, by webhook, Slack, email and the log.
//
// Alerts are made from a survey of the store, not from single events, so they are grouped, hold no payload,
// and are the same after a restart or on another node.
package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/operate/attention"
	"github.com/hookonce/hookonce/internal/routing"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/lease"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const (
	checkEvery    = 5 * time.Second
	surveyTimeout = 20 * time.Second
	sendTimeout   = 20 * time.Second
	sendsAtOnce   = 32 // so that one client's dead channel does not hold up the others
)

// Lease names the lease whose holder is to Lead.
const Lease = "alerts"

var ledgerKey = kv.Key{Store: system.Alerts, Name: "sent"}

// Alert is one kind of trouble on one route.
type Alert struct {
	api.Attention
	Owner string `json:"owner,omitempty"`
	Event string `json:"event,omitempty"` // the newest event in trouble, or the oldest that waits
	URL   string `json:"url"`
}

// Options are what a Watcher works with.
type Options struct {
	Store    *store.Store
	Routes   *routing.Live
	Survey   func(context.Context) (*attention.Survey, error)
	AdminURL string // for links, unless admin.url is set
	Log      *slog.Logger
}

// Watcher sends alerts. Every node runs one, and one of them leads. The others speak only when storage fails so that
// nobody can lead.
type Watcher struct {
	Options

	mu      sync.Mutex // held for a whole check
	leading bool
	sent    map[string]*ledger // by channel
	saved   []byte
	stored  []Channel // as last read, so that they can be told when storage fails

	examples store.Memo[string] // an event's ID, by route and status
	failing  sync.Map           // of a channel's key to the failure of its last message
}

type failure struct{ route, cause string }

// NewWatcher returns a Watcher that does not lead yet.
func NewWatcher(options Options) *Watcher {
	return &Watcher{Options: options, sent: map[string]*ledger{}}
}

// Lead makes this the node that sends alerts, knowing what earlier ones have sent, until resign is called.
func (w *Watcher) Lead() (resign func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.leading, w.sent, w.saved = true, map[string]*ledger{}, nil
	// Without the record, the worst that happens is an alert repeated.
	if entry, found, _ := w.Store.Entry(ledgerKey); found && json.Unmarshal(entry.Value, &w.sent) == nil {
		w.saved = entry.Value
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.leading = false
	}
}

// Run checks at intervals until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	w.mu.Lock()
	w.recipients(w.Routes.Load()) // storage may fail before the first check
	w.mu.Unlock()
	for {
		every := w.Routes.Load().Config.Alerts.Every
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(max(every, 100*time.Millisecond), checkEvery)):
			w.Check(ctx)
		}
	}
}

// CheckChannels is an attention.NodeCheck. Its item is an alert too, so the channel is tried until it works.
func (w *Watcher) CheckChannels(survey *attention.Survey) {
	causes := map[string][]string{} // by the route whose own channels they are
	for _, value := range w.failing.Range {
		failed := value.(failure)
		causes[failed.route] = append(causes[failed.route], failed.cause)
	}
	for _, route := range slices.Sorted(maps.Keys(causes)) {
		slices.Sort(causes[route])
		item, how := attention.Item{Kind: "alerts", Severity: attention.Warning, Route: route}, strings.Join(causes[route], ", or ")
		if route == "" {
			survey.Add(item, "Check the channel under Settings, or under alerts in the file.", "An alert could not be sent %s.", how)
		} else {
			survey.Add(item, "Check the route's alerts.", "%s: an alert could not be sent %s.", route, how)
		}
	}
}

// Check sends each channel one message with whatever it has not been told.
func (w *Watcher) Check(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	table, now := w.Routes.Load(), w.Store.Now()
	alerts, complete := w.find(ctx, table)
	if ctx.Err() != nil {
		return
	}
	var sending errgroup.Group
	sending.SetLimit(sendsAtOnce)
	for _, to := range w.recipients(table) {
		sent, own := w.sent[to.key], to.share(alerts, w.home(table)+"/")
		if complete {
			sent.observe(own, now, to.every)
		}
		if len(own) == 0 {
			w.failing.Delete(to.key)
		}
		if due := sent.due(own, now, to.every, to.remind); len(due) > 0 {
			sending.Go(func() error {
				sent.note(due, now, w.tell(ctx, &to, due))
				return nil
			})
		}
	}
	_ = sending.Wait() // none fails
	if w.leading && complete {
		w.save()
	}
}

// recipients gives each a ledger, and forgets those that have gone.
func (w *Watcher) recipients(table *routing.Table) []recipient {
	stored, err := storedChannels(w.Store)
	if err == nil {
		w.stored = stored
	}
	every := table.Config.Alerts.Every
	all := []recipient{{key: "log", every: every, remind: every, send: toLog(w.Log)}}
	for _, channel := range append(configured(table), w.stored...) {
		all = append(all, channel.recipient(every))
	}
	present := map[string]bool{}
	for _, to := range all {
		present[to.key], w.sent[to.key] = true, cmp.Or(w.sent[to.key], &ledger{})
	}
	maps.DeleteFunc(w.sent, func(key string, _ *ledger) bool { return err == nil && !present[key] })
	for key := range w.failing.Range {
		if !present[key.(string)] {
			w.failing.Delete(key)
		}
	}
	return all
}

func (w *Watcher) tell(ctx context.Context, to *recipient, alerts []Alert) (sent bool) {
	// A message under way is finished at shutdown, or it might arrive and be sent again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	err := to.send(ctx, alerts)
	if err == nil {
		w.failing.Delete(to.key)
		return true
	}
	w.Log.Error("an alert could not be sent and will be tried again", "by", to.key, "error", new(Masks).Over(w.Routes.Load().Mask, w.Store).Text(err.Error()))
	w.failing.Store(to.key, failure{to.route, fmt.Sprintf("by %s (%v)", to.label, err)})
	return false
}

func (w *Watcher) home(table *routing.Table) string {
	return cmp.Or(table.Config.Admin.URL, w.AdminURL)
}

func (w *Watcher) find(ctx context.Context, table *routing.Table) (alerts []Alert, complete bool) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	survey, err := w.survey(ctx)
	if err != nil {
		survey = &attention.Survey{Items: []attention.Item{{
			Kind: "storage", Severity: attention.Critical, Message: "Storage cannot be read, so senders may get 503.", Remedy: "See the log.",
		}}}
	}
	for _, item := range survey.Items {
		if item.Severity != attention.Info {
			alerts = append(alerts, w.describe(ctx, table, item))
		}
	}
	return alerts, err == nil && !survey.Partial
}

func (w *Watcher) survey(ctx context.Context) (*attention.Survey, error) {
	if w.leading {
		return w.Survey(ctx)
	}
	survey := &attention.Survey{Table: w.Routes.Load()}
	led, err := lease.Taken(w.Store, Lease)
	if err == nil && !led && w.Store.Ready(ctx) != nil {
		survey.Add(attention.Item{Kind: "storage", Severity: attention.Critical}, "See the log.", "Storage takes no events, so senders get 503.")
	}
	return survey, err
}

func (w *Watcher) describe(ctx context.Context, table *routing.Table, item attention.Item) Alert {
	alert := Alert{Attention: api.Attention(item), URL: w.home(table) + "/"}
	if route := table.Route(item.Route); route != nil {
		alert.Owner = route.Owner
	}
	if item.Status != "" {
		alert.URL += "events?" + url.Values{"route": {item.Route}, "status": {item.Status}}.Encode()
	}
	classes, err := event.ParseClasses(item.Status)
	if err != nil {
		return alert
	}
	filter := store.Filter{Route: item.Route, Classes: classes, Oldest: item.Status == event.Pending.String(), Limit: 1}
	stamp := w.Store.Stamp(cmp.Or(item.Route, store.AnyRoute))
	// Without one, the link to the list will do.
	alert.Event, _ = w.examples.Get(item.Route+"/"+item.Status, stamp, func() (string, error) {
		events, err := w.Store.Events(ctx, filter)
		if len(events) == 0 {
			return "", err
		}
		return events[0].ID.String(), nil
	})
	if alert.Event != "" {
		alert.URL = w.home(table) + "/events/" + alert.Event
	}
	return alert
}

// save is best effort: alerts must go out, and not repeat, when storage is what has failed.
func (w *Watcher) save() {
	worthKeeping := map[string]*ledger{}
	for name, sent := range w.sent {
		if len(sent.Entries) > 0 {
			worthKeeping[name] = sent
		}
	}
	encoded, err := json.Marshal(worthKeeping)
	if err != nil || slices.Equal(encoded, w.saved) || w.saved == nil && len(worthKeeping) == 0 {
		return
	}
	if w.Store.Update(func(tx *store.Tx) error { return tx.KV.Put(ledgerKey, kv.Entry{Value: encoded}) }) == nil {
		w.saved = encoded
	}
}
