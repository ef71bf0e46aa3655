// Package nodes lists the processes that share a store, and tells which run another configuration.
package nodes

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/operate/attention"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/kv"
)

const (
	beatEvery = 3 * time.Second
	goneAfter = 5 * beatEvery
)

// Registry is one node's place in the list.
type Registry struct {
	store       *store.Store
	self        api.Node
	fingerprint func() string
}

// New describes this node. fingerprint gives that of the configuration in force.
func New(s *store.Store, listen, version string, fingerprint func() string) *Registry {
	name, _ := os.Hostname() // the ID tells nodes apart without it
	self := api.Node{ID: rand.Text()[:10], Name: name, Listen: listen, Version: version, StartedAt: s.Now().UTC()}
	return &Registry{store: s, self: self, fingerprint: fingerprint}
}

// Run keeps this node listed until ctx ends. It returns at once if the store is not shared.
func (r *Registry) Run(ctx context.Context, log *slog.Logger) {
	if !r.store.Shared() {
		return
	}
	key := kv.Key{Store: system.Nodes, Name: r.self.ID}
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if err := r.beat(key); err != nil {
			log.Debug("cannot record this node's heartbeat", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	_ = r.store.Update(func(tx *store.Tx) error { // otherwise the entry expires
		_, err := tx.KV.Delete(key)
		return err
	})
}

func (r *Registry) beat(key kv.Key) error {
	value, err := json.Marshal(struct {
		api.Node
		Format store.Format `json:"format"`
	}{r.current(), store.NewestFormat})
	if err != nil {
		return err
	}
	return r.store.Update(func(tx *store.Tx) error {
		return tx.KV.Put(key, kv.Entry{Value: value, Expires: tx.KV.Expiry(goneAfter)})
	})
}

func (r *Registry) current() api.Node {
	node := r.self
	node.SeenAt, node.Fingerprint = r.store.Now().UTC(), r.fingerprint()
	return node
}

// List returns the live nodes by name.
func (r *Registry) List() ([]api.Node, error) {
	nodes := []api.Node{r.current()}
	nodes[0].Self = true
	if !r.store.Shared() {
		return nodes, nil
	}
	items, err := r.store.Entries(kv.Range{Store: system.Nodes, Limit: store.MaxNodes}, r.store.Now())
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		var node api.Node
		if item.Name != r.self.ID && json.Unmarshal(item.Value, &node) == nil {
			nodes = append(nodes, node)
		}
	}
	flagOddOnes(nodes)
	slices.SortFunc(nodes, func(a, b api.Node) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return nodes, nil
}

// Agree reports whether every node is known to run the same configuration.
func (r *Registry) Agree() bool {
	nodes, err := r.List()
	return err == nil && !slices.ContainsFunc(nodes, func(node api.Node) bool { return node.Differs })
}

// Check is an attention.Check that finds the nodes whose configuration differs.
func (r *Registry) Check(_ context.Context, survey *attention.Survey) error {
	if !r.store.Shared() {
		return nil
	}
	nodes, err := r.List()
	for _, node := range nodes {
		if node.Differs {
			survey.Add(attention.Item{Kind: "nodes", Severity: attention.Warning},
				"Give every node the same file, functions and variables.",
				"The node %s (%s) runs another configuration than the rest.", node.Name, node.Listen)
		}
	}
	return err
}

// flagOddOnes compares with the commonest fingerprint. The oldest node breaks a tie, so every node flags the same ones.
func flagOddOnes(nodes []api.Node) {
	votes := map[string]int{}
	for _, node := range nodes {
		votes[node.Fingerprint]++
	}
	usual := slices.MaxFunc(nodes, func(a, b api.Node) int {
		return cmp.Or(cmp.Compare(votes[a.Fingerprint], votes[b.Fingerprint]),
			b.StartedAt.Compare(a.StartedAt), cmp.Compare(a.ID, b.ID))
	})
	for i := range nodes {
		nodes[i].Differs = nodes[i].Fingerprint != usual.Fingerprint
	}
}
