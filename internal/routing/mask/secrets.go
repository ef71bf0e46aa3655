package mask

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/functions"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event/credential"
)

var (
	// commonWords are used as passwords in trials. Hiding them would garble messages and so give them away.
	commonWords  = []string{"hookonce", "postgres", "secret", "password", "webhook", "/webhook", "webhook-test", "localhost"}
	plainHeaders = []string{"content-type", "accept", "user-agent", "host", "accept-encoding", "accept-language"}
)

// collector gathers the secrets in settings.
type collector struct {
	secrets []declared
	headers []string      // that carry credentials, in lower case
	owner   *config.Route // whose settings are being read, if anyone's
}

// server reads the settings that are no route's.
func (c *collector) server(cfg *config.Config) {
	c.add(cfg.Admin.Token)
	for _, token := range cfg.Admin.Tokens {
		c.add(token.Token)
	}
	for _, connector := range cfg.Connectors {
		c.add(connector.Token)
	}
	if database, err := url.Parse(cfg.Database); err == nil {
		c.user(database.User)
		c.add(database.Query().Get("password"), database.Query().Get("sslpassword"))
	}
	c.alerts(cfg.Alerts.Channels)
}

// add takes what the configuration declares to be secret, however it reads.
func (c *collector) add(secrets ...string) {
	for _, secret := range secrets {
		if !slices.Contains(commonWords, secret) {
			c.spell(secret, 0)
		}
	}
}

func (c *collector) spell(written string, keep int) {
	for s := range spellings(written, keep) {
		c.secrets = append(c.secrets, declared{s, written, c.owner})
	}
}

// suspect takes what may or may not be secret, unless it is ordinary words.
func (c *collector) suspect(values ...string) {
	c.add(slices.DeleteFunc(values, credential.Ordinary)...)
}

func (c *collector) alerts(alerts config.Channels) {
	if email := alerts.Email; email != nil {
		c.add(email.Password)
	}
	c.urlText(alerts.Webhook)
	c.urlText(alerts.Slack)
}

func (c *collector) route(route *config.Route) {
	c.alerts(route.Alerts.Channels)
	c.setting("", route.Config, false)
	for _, value := range route.Injected {
		if !c.urlText(value) {
			c.suspect(value)
		}
	}
	secrets, headers := functions.Config(route.Config).Credentials()
	for _, secret := range secrets {
		c.credential(secret)
	}
	for _, name := range headers {
		c.headers = append(c.headers, strings.ToLower(name))
	}
	for _, destination := range route.Destinations {
		c.destination(destination.URL)
		c.url(destination.Breaker.HealthURL)
		c.credential(destination.SigningSecret)
		if oauth := destination.OAuth2; oauth != nil {
			c.url(oauth.TokenURL)
			c.credential(oauth.ClientSecret)
		}
		for name, value := range destination.Headers {
			if name = strings.ToLower(name); slices.Contains(plainHeaders, name) {
				continue
			}
			c.headers = append(c.headers, name)
			if credential.Named(name, credential.Head) || !credential.Ordinary(value) {
				c.credential(value)
			}
		}
	}
}

// setting hides what is named like a secret or does not read like ordinary words.
func (c *collector) setting(name string, value any, secret bool) {
	switch value := value.(type) {
	case map[string]any:
		for name, item := range value {
			c.setting(name, item, credential.InSetting(name, secret))
		}
	case []any:
		for _, item := range value {
			c.setting(name, item, secret)
		}
	case string:
		switch {
		case strings.HasSuffix(name, "header"): // a header's name
		case secret:
			c.credential(value)
		case !c.urlText(value):
			c.suspect(value)
		}
	}
}

// credential also hides the part after a scheme or prefix: "Bearer abc", "whsec_abc".
func (c *collector) credential(value string) {
	c.add(value, strings.TrimPrefix(value, "whsec_"))
	c.add(partsOf("authorization", value)...)
}

func (c *collector) user(user *url.Userinfo) {
	if password, ok := user.Password(); ok {
		c.add(password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
}

// urlText reports whether the text is a URL, and if so hides its secret parts.
func (c *collector) urlText(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return false
	}
	c.url(u)
	return true
}

// url hides the path and query whole, and their parts too, since a destination's error may quote just one.
func (c *collector) url(u *url.URL) {
	if u == nil {
		return
	}
	c.user(u.User)
	c.suspect(append(strings.Split(u.Path, "/"), u.Path, u.RawQuery, u.User.Username())...)
	for name, values := range u.Query() {
		if credential.InSetting(name, false) {
			c.add(values...)
		}
		c.suspect(values...)
	}
}

// destination also hides a path of ordinary words, but only after its host: knowing it lets anyone go round hookonce.
func (c *collector) destination(u *url.URL) {
	if c.url(u); u != nil && len(u.Path) > 1 {
		c.spell(u.Host+u.Path, len(u.Host)+len("/"))
	}
}
