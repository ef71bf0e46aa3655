package mask

import (
	"slices"

	"github.com/hookonce/hookonce/internal/config"
)

// declared is one spelling of a secret in the configuration.
type declared struct {
	secret
	written string
	owner   *config.Route // nil for the server's own
}

func (d declared) compare(other declared) int { return d.secret.compare(other.secret) }

// configured is what was read in a configuration, kept so that saving one route of thousands reads only that one.
type configured struct {
	secrets []declared                 // sorted
	headers map[*config.Route][]string // has every route
}

// New collects a configuration's secrets.
func New(cfg *config.Config) *Masker { return Renew(nil, cfg) }

// Renew is New, but spares itself the routes that an earlier result has read. That may be nil.
func Renew(earlier *Masker, cfg *config.Config) *Masker {
	var before configured
	if earlier != nil && earlier.configured != nil {
		before = *earlier.configured
	}
	now := &configured{headers: make(map[*config.Route][]string, len(cfg.Routes))}
	m := &Masker{names: &headNames{configured: map[string]bool{}}, configured: now}
	public := make(map[string]bool, 2*len(cfg.Routes)) // shown everywhere anyway
	var fresh collector
	fresh.server(cfg)
	for _, route := range cfg.Routes {
		public[route.Name], public[route.Path] = true, true
		headers, known := before.headers[route]
		if !known {
			fresh.owner, fresh.headers = route, nil
			fresh.route(route)
			headers = fresh.headers
		}
		now.headers[route] = headers
		for _, name := range headers {
			m.names.configured[name] = true
		}
	}
	now.merge(before.secrets, fresh.secrets)
	hidden := make([]secret, 0, len(now.secrets))
	for _, d := range now.secrets {
		if !public[d.written] {
			hidden = append(hidden, d.secret)
		}
	}
	m.known = indexOf(hidden)
	return m
}

// merge takes the fresh secrets, and those of the sorted earlier ones whose routes remain.
func (c *configured) merge(earlier, fresh []declared) {
	slices.SortFunc(fresh, declared.compare)
	c.secrets = make([]declared, 0, len(earlier)+len(fresh))
	for _, d := range earlier {
		if _, remains := c.headers[d.owner]; !remains {
			continue
		}
		for len(fresh) > 0 && fresh[0].compare(d) < 0 {
			c.secrets, fresh = append(c.secrets, fresh[0]), fresh[1:]
		}
		c.secrets = append(c.secrets, d)
	}
	c.secrets = append(c.secrets, fresh...)
}

// WithChannels returns a Masker that also knows the secrets of these alert channels.
func (m *Masker) WithChannels(channels ...config.Channels) *Masker {
	var c collector
	for _, each := range channels {
		c.alerts(each)
	}
	child := m.child()
	for _, d := range c.secrets {
		child.known.insert(d.secret)
	}
	return child
}
