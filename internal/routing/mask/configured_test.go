package mask_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/routing/mask"
)

func TestARenewedMaskerHidesWhatANewOneDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"Zq81hQp0a", "Zq81hQp0b", "Zq81hQp0aLonger7", "b7Kx2Lm9Qw", "client-1", "client-2"} // the last are also routes' names
	word := func() string { return words[random.IntN(len(words))] }
	text := "at n8n.example.com/" + strings.Join(words, " or n8n.example.com/") + " then " + strings.Join(words, " ")
	headers := event.Headers{{Name: "X-Own-0", Value: "a"}, {Name: "X-Own-1", Value: "b"}, {Name: "X-Own-2", Value: "c"}}

	var routes []*config.Route
	var renewed *mask.Masker
	answers := map[string]bool{}
	for range 200 {
		cfg, err := config.Parse(fmt.Appendf(nil,
			"admin: {token: %s}\nroutes: {client-%d: {config: {secret: %s}, forward: {url: 'http://n8n.example.com/%s', headers: {X-Own-%d: on}}}}",
			word(), random.IntN(4), word(), word(), random.IntN(3)), "hookonce.yaml")
		require.NoError(t, err)
		routes = slices.DeleteFunc(routes, func(route *config.Route) bool { return route.Name == cfg.Routes[0].Name || random.IntN(4) == 0 })
		routes = append(routes, cfg.Routes[0])
		cfg.Routes = slices.Clone(routes)

		renewed = mask.Renew(renewed, cfg)
		require.Equal(t, mask.New(cfg).Text(text), renewed.Text(text))
		require.Equal(t, mask.New(cfg).Headers(headers), renewed.Headers(headers))
		answers[renewed.Text(text)] = true
	}
	require.Greater(t, len(answers), 20)
}
