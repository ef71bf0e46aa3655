package intake_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/internal/egress/dispatch/dispatchtest"
	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/ingress/intake"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/kv"
)

// unreadable cannot read the key "damaged".
type unreadable struct{ store.Backend }

func (b unreadable) Entry(key kv.Key) (kv.Entry, bool, error) {
	if key.Name == "damaged" {
		return kv.Entry{}, false, store.ErrDamaged
	}
	return b.Backend.Entry(key)
}

func TestNoSenderIsRefusedOnAGuess(t *testing.T) {
	r := dispatchtest.New(t, "forward: URL")
	r.Write("fn.js", `
const customers = require("kv:customers")
if (r.headers["X-Admit"]) customers.set(r.body, true)
else if (!customers.get(r.body)) { r.setResponseStatus(401); r.stopForwarding("unknown customer") }`)
	r.Configure("forward: URL")
	r.Post("known", "X-Admit", "yes")
	in := intake.New(intake.Options{Store: store.New(unreadable{r.Backend}), Log: r.Options.Log, Guess: true})
	table := r.Options.Routes.Load()
	accept := func(body string) (intake.Outcome, error) {
		request := event.Request{Method: http.MethodPost, Body: []byte(body)}
		return in.Accept(&intake.Request{Request: request, Table: table, Route: table.Route(dispatchtest.Route)})
	}
	r.Backend.Break()
	for i := range 64 {
		outcome, err := accept(fmt.Sprint("stranger", i))
		require.NoError(t, err)
		require.Equal(t, http.StatusUnauthorized, outcome.Reply.Status)
	}
	for _, customer := range []string{"known", "damaged"} {
		_, err := accept(customer)
		require.ErrorIs(t, err, store.ErrUnavailable, "so that %s sends again", customer)
	}
}
