package delivery

import (
	"time"

	"github.com/hookonce/hookonce/internal/event"
	"github.com/hookonce/hookonce/internal/store"
	"github.com/hookonce/hookonce/internal/store/system"
	"github.com/hookonce/hookonce/internal/wire"
	"github.com/hookonce/hookonce/kv"
)

const (
	// answerGrace is how long an answer is kept at the least, so that its first caller can fetch it.
	answerGrace = 2 * time.Minute
)

// Answer is how a sync event ended. It lives as long as the event's key, which may be longer than the event.
type Answer struct {
	Caller     Caller
	Status     event.Status // of the delivery
	ExternalID string
	Reply      event.Reply // no Status when the destination's own answer is not known
}

func (a *Answer) fields(c *wire.Codec) {
	c.Bytes(&a.Caller.byWords)
	wire.Int(c, &a.Status)
	c.String(&a.ExternalID)
	wire.Nested(c, &a.Reply, (*event.Reply).Fields)
	c.Bytes(&a.Caller.byCredentials)
}

func answerKey(id event.ID) kv.Key { return kv.Key{Store: system.SyncAnswers, Name: id.String()} }

// StoredAnswer returns the answer kept for an event, or nil.
func StoredAnswer(tx *store.Tx, id event.ID) (*Answer, error) {
	entry, found, err := tx.KV.Get(answerKey(id))
	if !found {
		return nil, err
	}
	answer, c := &Answer{}, wire.Reader(entry.Value)
	answer.fields(&c)
	return answer, c.Err()
}

// DropAnswer deletes the answer kept for an event.
func DropAnswer(tx *store.Tx, id event.ID) error {
	_, err := tx.KV.Delete(answerKey(id))
	return err
}

func (s Step) dropAnswer() error {
	if !s.Event.Sync {
		return nil
	}
	return DropAnswer(s.Tx, s.Event.ID)
}

// keepAnswer stores how a sync delivery ended, with the destination's reply if there is one. A nil caller is read from
// the stored request.
func (s Step) keepAnswer(reply *event.Reply, caller *Caller) error {
	if !s.Event.Sync {
		return nil
	}
	if caller == nil {
		payload, err := s.Tx.Payload(s.Event)
		if err != nil {
			return err
		}
		caller = new(CallerOf(s.Event.ID, &payload.Request))
	}
	answer := Answer{Caller: *caller, Status: s.Status, ExternalID: s.ExternalID}
	if reply != nil {
		answer.Reply = *reply
	}
	c := wire.Writer(make([]byte, 0, len(answer.Reply.Body)+256))
	answer.fields(&c)
	entry := kv.Entry{Value: c.Output(), Expires: s.Tx.Now().Add(answerGrace), Owner: s.Event.ID}
	if s.Event.Key.Name != "" {
		key, found, err := s.Tx.KV.Get(s.Event.Key)
		if err != nil {
			return err
		}
		if found && key.Owner == s.Event.ID && key.LiveAt(entry.Expires) {
			entry.Expires = key.Expires
		}
	}
	return s.Tx.KV.Put(answerKey(s.Event.ID), entry)
}

// keepOverruledAnswer lets a sync caller have the destination's reply although the workflow's report decided the status.
func (s Step) keepOverruledAnswer(result *Result) error {
	if s.Status == event.Pending {
		return nil
	}
	return s.keepAnswer(result.Reply, result.Caller)
}
