package alert_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/admin/alert"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/internal/routing/mask"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/embedded/embeddedtest"
)

func TestMasksFollowTheChannelsAndTheConfiguration(t *testing.T) {
	t.Parallel()
	s := embeddedtest.Open(t)
	save := func(seen int, secret string) {
		require.NoError(t, s.Update(func(tx *store.Tx) error {
			_, err := alert.Save(tx, "team", seen, func(config.Channels) (config.Channel, error) {
				return config.Channel{Channels: config.Channels{Slack: "https://chat.example.com/" + secret}}, nil
			})
			return err
		}))
	}
	const text = "Zq81hQp0a b7Kx2Lm9Qw n4Tr6Yv1Xs"
	var masks alert.Masks
	base := mask.New(&config.Config{})
	save(0, "Zq81hQp0a")
	assert.Equal(t, "*** b7Kx2Lm9Qw n4Tr6Yv1Xs", masks.Over(base, s).Text(text))
	assert.Same(t, masks.Over(base, s), masks.Over(base, s))
	save(1, "b7Kx2Lm9Qw")
	assert.Equal(t, "Zq81hQp0a *** n4Tr6Yv1Xs", masks.Over(base, s).Text(text))
	assert.Equal(t, "Zq81hQp0a *** ***", masks.Over(base.With("n4Tr6Yv1Xs"), s).Text(text))
}
