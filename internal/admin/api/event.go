package api

import "time"

// EventFilter selects events, as query parameters or in a Bulk.
type EventFilter struct {
	Route  string `json:"route,omitempty" query:"route"`
	Status string `json:"status,omitempty" query:"status" doc:"One status, or several with commas between. duplicate, filtered, refused, superseded, collected and stale are the kinds of rejected; waiting is a kind of pending."`
	Reason string `json:"reason,omitempty" query:"reason" doc:"duplicate, signature, filter or a function's own text."`
	Key    string `json:"key,omitempty" query:"key" doc:"The exact key."`
	Q      string `json:"q,omitempty" query:"q" maxLength:"1000" doc:"Text to find in the body, in any letter case."`
	Search string `json:"search,omitempty" query:"search" maxLength:"4096" doc:"An event's ID, or else text to find in the key, path, query or body."`
	Since  string `json:"since,omitempty" query:"since" doc:"An RFC 3339 time, a date (UTC), or an age such as 24h."`
	Until  string `json:"until,omitempty" query:"until" doc:"Like since; the moment itself is left out."`
}

// Events answers GET /events, which takes an EventFilter and:
//
//	ids     only these events, with commas between, whatever the other parameters say
//	order   newest (the default) or oldest
//	limit   1 to 1000, default 50
//	cursor  Next of the page before, with the same other parameters
//
// A call that has to read events one by one (search, q, or a reason other than duplicate) does a bounded amount of work. It sets
// Progress, and may return few items or none with Next set: call again to go on, or stop to cancel.
type Events struct {
	Items    []Event   `json:"items" nullable:"false"`
	Next     string    `json:"next" doc:"Pass it as cursor to go on, even when items is empty. Empty at the end."`
	Matched  string    `json:"matched,omitempty" enum:"id,key,body" doc:"What search found first: an ID, an exact key, or else text."`
	AsOf     time.Time `json:"as_of,omitzero" doc:"With progress: when this call began. Pass it as since to get what has arrived later."`
	Progress *Progress `json:"progress,omitempty"`

	InsideWords bool `json:"inside_words,omitempty" doc:"With search: every key and whole word has been given, and next looks only inside longer words."`
}

// Event is an event as lists show it.
type Event struct {
	ID          string    `json:"id"`
	Route       string    `json:"route"`
	Source      string    `json:"source" enum:"sender,api,schedule,catch_up" doc:"Which way it came. Only sender is from outside."`
	Status      string    `json:"status" enum:"rejected,answered,error,pending,delivered,failed,unknown,discarded"`
	Class       string    `json:"class" enum:"duplicate,filtered,split,refused,superseded,collected,stale,answered,error,waiting,pending,delivered,failed,unknown,discarded" doc:"The status, or which kind of rejected. Waiting is pending on purpose."`
	State       string    `json:"state" doc:"Send it with an action, which is then refused if the event has changed."`
	Reason      string    `json:"reason" doc:"Why it was rejected, or the function's error."`
	Key         string    `json:"key"`
	KeyAlias    string    `json:"key_alias,omitempty" doc:"If key is masked: what stands for it wherever the API takes a key."`
	KeyStore    string    `json:"key_store,omitempty"`
	ReceivedAt  time.Time `json:"received_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	Method      string    `json:"method"`
	BodySize    int       `json:"body_size"`
	ReplyStatus int       `json:"reply_status" doc:"What the sender was told; 0 while a sync caller waits, or if that is not known."`
	Original    string    `json:"original,omitempty" doc:"For a duplicate, the event that it repeats."`
	BodyDiffers bool      `json:"body_differs,omitempty" doc:"A duplicate whose body differs from the original's."`
	Parent      string    `json:"parent,omitempty" doc:"For an item of a split batch, the batch."`
	Attempts    int       `json:"attempts"`
	Hint        string    `json:"hint,omitempty" doc:"The likely cause, while a delivery is not going through."`
	Warned      bool      `json:"warned,omitempty" doc:"A function logged a warning."`
	Truncated   bool      `json:"truncated,omitempty" doc:"Only the start of the request is kept."`
	Erased      bool      `json:"erased,omitempty"`
	Match       *Match    `json:"match,omitempty" doc:"Where a search found its text."`

	NotBefore    time.Time `json:"not_before,omitzero" doc:"While it is waiting: when it goes, unless a later event joins its window."`
	WaitsFor     string    `json:"waits_for,omitempty" enum:"delay,debounce,collect" doc:"Why it is waiting. A replay sends it now."`
	WindowEndsBy time.Time `json:"window_ends_by,omitzero" doc:"For the last event of an open window: how far later ones can move it."`
	WindowSize   int       `json:"window_size,omitempty" doc:"How many events wait to be collected together."`
	Successor    string    `json:"successor,omitempty" doc:"The event that went for it. In a list, that may be superseded in its turn."`
	WentFor      int       `json:"went_for,omitempty" doc:"How many events it superseded, or was collected from."`
	Collection   bool      `json:"collection,omitempty" doc:"hookonce made it of collected events."`
}

// Match is where an event holds the text that was searched for. The excerpt is left out when that part is masked.
type Match struct {
	In        string `json:"in" enum:"key,path,query,body,elsewhere"`
	WholeWord bool   `json:"whole_word" doc:"False: inside a longer word or number."`
	Before    string `json:"before,omitempty"`
	Text      string `json:"text,omitempty" doc:"As it is spelt there."`
	After     string `json:"after,omitempty"`
}

// EventDetail answers GET /events/{id}.
//
// The body is apart: GET /events/{id}/body?form=received|decoded|outgoing gives it as it arrived (the default), with gzip
// undone, or as it is delivered (gzip undone too). It is always application/octet-stream. The header Hookonce-Masked: true
// says that a credential in it was masked.
type EventDetail struct {
	Event
	Request      Request    `json:"request"`
	Outgoing     *Request   `json:"outgoing,omitempty" doc:"What the functions made of the request, if they changed it."`
	Reply        Reply      `json:"reply"`
	Steps        []Step     `json:"steps,omitempty" doc:"Of the latest run."`
	Runs         []Run      `json:"runs,omitempty" doc:"After a rerun: every run that is kept, oldest first."`
	ReplacedBy   string     `json:"replaced_by,omitempty" doc:"The later copy that was accepted under the key that it released."`
	Copies       []Event    `json:"copies,omitempty" doc:"Its duplicates, oldest first, up to 50."`
	MoreCopies   bool       `json:"more_copies,omitempty" doc:"GET /events?key= lists the rest."`
	Parts        []Event    `json:"parts,omitempty" doc:"For a split batch, its items, up to 1000."`
	Predecessors []Event    `json:"predecessors,omitempty" doc:"The last 100 of the events that it went for."`
	Deliveries   []Delivery `json:"deliveries,omitempty"`
	Actions      []Action   `json:"actions,omitempty"`
	Allowed      []string   `json:"allowed" nullable:"false" doc:"What this token can POST to /events/{id}/ now, such as replay."`
}

// Request is an HTTP request without its body.
type Request struct {
	Method      string   `json:"method"`
	URL         string   `json:"url,omitempty" doc:"The public URL that was called, query included."`
	IP          string   `json:"ip,omitempty"`
	Path        string   `json:"path" doc:"What follows the route's name."`
	Query       string   `json:"query"`
	Headers     []Header `json:"headers,omitempty"`
	ContentType string   `json:"content_type,omitempty"`
	BodySize    int      `json:"body_size"`
	BodyChanged bool     `json:"body_changed,omitempty" doc:"In an outgoing request: a function replaced the body."`
}

// Reply is what the sender was told.
type Reply struct {
	Status  int      `json:"status"`
	Headers []Header `json:"headers,omitempty"`
	Body    string   `json:"body,omitempty" doc:"Up to 64 KiB of it."`
}

// Header is one header line.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Run is one run of a route's functions.
type Run struct {
	RerunAt    time.Time  `json:"rerun_at,omitzero" doc:"Absent for the run that answered the sender."`
	Decision   string     `json:"decision" enum:"rejected,answered,error,pending"`
	Reason     string     `json:"reason,omitempty"`
	Original   string     `json:"original,omitempty"`
	Steps      []Step     `json:"steps,omitempty"`
	Deliveries []Delivery `json:"deliveries,omitempty" doc:"Those that the next run closed, by not forwarding the event."`
}

// Step is one function's run.
type Step struct {
	Function string        `json:"function"`
	Outcome  string        `json:"outcome" enum:"passed,stopped,error"`
	Error    string        `json:"error,omitempty"`
	Line     int           `json:"line,omitempty" doc:"Where it failed, from 1."`
	Console  []ConsoleLine `json:"console,omitempty"`
	Keys     []KeyUse      `json:"keys,omitempty"`
}

// ConsoleLine is one line that a function logged.
type ConsoleLine struct {
	Level string `json:"level" enum:"log,warn,error"`
	Text  string `json:"text"`
}

// KeyUse is what a function did with one key.
type KeyUse struct {
	KeyRef
	Found   bool `json:"found" doc:"It existed before the run."`
	Written bool `json:"written"`
	Deleted bool `json:"deleted"`
}

// Delivery is an event's progress towards one destination.
type Delivery struct {
	Destination  string    `json:"destination"`
	URL          string    `json:"url,omitempty" doc:"The destination's present URL, masked."`
	Removed      bool      `json:"removed,omitempty" doc:"The destination has left the configuration."`
	Status       string    `json:"status" enum:"pending,delivered,failed,unknown,discarded"`
	InFlight     bool      `json:"in_flight,omitempty"`
	NextAt       time.Time `json:"next_at,omitzero" doc:"When the next attempt is due."`
	Behind       string    `json:"behind,omitempty" doc:"The event that it waits for, to keep their order."`
	Note         string    `json:"note,omitempty" doc:"Why it has this status, when the last attempt does not say."`
	KeysReleased bool      `json:"keys_released,omitempty" doc:"Its keys were given up, so that the sender's retry passes."`
	ExternalID   string    `json:"external_id,omitempty" doc:"The destination's own record of it."`
	AttemptCount int       `json:"attempt_count"`
	Attempts     []Attempt `json:"attempts,omitempty" doc:"Oldest first. Of very many, only some are kept."`
}

// Attempt is one try at a delivery.
type Attempt struct {
	Number   int       `json:"number"`
	At       time.Time `json:"at"`
	TookMS   float64   `json:"took_ms"`
	Status   int       `json:"status" doc:"The HTTP status; 0 when there was no answer."`
	Outcome  string    `json:"outcome,omitempty" enum:"delivered,retry,unknown,failed" doc:"Absent while it is in flight."`
	Error    string    `json:"error,omitempty" doc:"Why there was no answer."`
	Reported bool      `json:"reported,omitempty" doc:"The workflow reported that it failed."`
	Answer   string    `json:"answer,omitempty" doc:"The start of the answer."`
	Hint     string    `json:"hint,omitempty" doc:"The likely cause."`
	Pulled   bool      `json:"pulled,omitempty" doc:"A consumer took it, so there is no HTTP status."`
	Link     string    `json:"link,omitempty" doc:"The http or https address of the consumer's execution."`
}

// Action is something that a person or a workflow did to an event.
type Action struct {
	At          time.Time `json:"at"`
	Name        string    `json:"name"`
	By          string    `json:"by"`
	Destination string    `json:"destination,omitempty"`
	Note        string    `json:"note,omitempty"`
}
