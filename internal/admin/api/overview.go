package api

import "time"

// Overview answers GET /overview?period=6h|24h|7d (default 24h).
type Overview struct {
	Now       time.Time   `json:"now"`
	Attention []Attention `json:"attention" nullable:"false" doc:"Most urgent first; empty when all is well."`
	Counts    Counts      `json:"counts" doc:"Of all routes."`
	History   *History    `json:"history" doc:"Of all routes."`
	Routes    []Route     `json:"routes" nullable:"false" doc:"With first, those that need attention lead if there are more than that, or than 25."`
	RoutesFound
	Storage Storage `json:"storage"`
	Listen  string  `json:"listen" doc:"The front door's address."`
}

// RoutesFound says how many routes there are, in an answer that find and first can narrow.
type RoutesFound struct {
	Total   int `json:"total" doc:"How many routes there are."`
	Matched int `json:"matched" doc:"How many of those match find."`
}

// Routes answers GET /routes, with the file's first.
type Routes struct {
	List[Route]
	RoutesFound
}

// RouteName is an item of GET /route-names, which is quick however many routes there are.
type RouteName struct {
	Name    string `json:"name"`
	Removed bool   `json:"removed,omitempty" doc:"It has left the configuration, and still has events."`
	Origin  string `json:"origin,omitempty" enum:"file,store"`
}

// Attention is one thing for a person to look at. With Status set, GET /events?route=&status= lists its events.
type Attention struct {
	Kind        string `json:"kind" enum:"storage,reload,broken,clash,unknown,failed,error,orphaned,breaker,connector,consumer,backlog,paused,quiet,schedule,nodes,config,refused,unrouted,unavailable,certificate,alerts"`
	Severity    string `json:"severity" enum:"critical,warning,info"`
	Message     string `json:"message" doc:"What is wrong."`
	Remedy      string `json:"remedy,omitempty" doc:"What to do about it."`
	Route       string `json:"route,omitempty"`
	Destination string `json:"destination,omitempty"`
	Status      string `json:"status,omitempty"`
	Count       int64  `json:"count,omitempty"`
}

// Storage is the room that the data takes, in bytes.
type Storage struct {
	Kind             string `json:"kind" enum:"embedded,postgres"`
	Live             int64  `json:"live" doc:"What stored events and keys need."`
	Disk             int64  `json:"disk" doc:"Live, plus room that is not reclaimed yet."`
	Max              int64  `json:"max"`
	Full             bool   `json:"full" doc:"Senders are getting 503."`
	RetentionSeconds int64  `json:"retention_seconds"`
}

// Counts holds a number of stored events for every status. It answers GET /counts.
type Counts struct {
	Rejected  int64 `json:"rejected"`
	Answered  int64 `json:"answered"`
	Error     int64 `json:"error"`
	Pending   int64 `json:"pending"`
	Delivered int64 `json:"delivered"`
	Failed    int64 `json:"failed"`
	Unknown   int64 `json:"unknown"`
	Discarded int64 `json:"discarded"`
}

// Timing counts what delay, debounce, collect and latest have done.
type Timing struct {
	Waiting    int64 `json:"waiting" doc:"Those among counts.pending that wait on purpose."`
	Superseded int64 `json:"superseded" doc:"Among counts.rejected."`
	Collected  int64 `json:"collected" doc:"Among counts.rejected."`
	Stale      int64 `json:"stale" doc:"Among counts.rejected."`
	RunsSaved  int64 `json:"runs_saved" doc:"Those three, less one for each collected event."`
}

// Route answers GET /routes/{name}, and POST /routes/{name}/pause, /resume and
// /try-now, which take an optional Pause.
type Route struct {
	Name         string   `json:"name"`
	URL          string   `json:"url" doc:"What to give to the sender."`
	Removed      bool     `json:"removed,omitempty" doc:"It has left the configuration, and still has events."`
	Origin       string   `json:"origin,omitempty" enum:"file,store"`
	Version      int      `json:"version,omitempty" doc:"Of a stored route, as it is in force on this node."`
	Broken       bool     `json:"broken,omitempty" doc:"It is stored and does not compile, so its requests are kept as errors."`
	Mode         string   `json:"mode,omitempty" enum:"async,sync"`
	Owner        string   `json:"owner,omitempty"`
	Functions    []string `json:"functions,omitempty"`
	Paused       bool     `json:"paused" doc:"Every destination is paused."`
	Counts       Counts   `json:"counts"`
	Received     int64    `json:"received" doc:"The sum of counts."`
	Duplicates   int64    `json:"duplicates" doc:"Those among counts.rejected."`
	Filtered     int64    `json:"filtered" doc:"Those among counts.rejected that a function stopped or split."`
	Unauthorized int64    `json:"unauthorized" doc:"Those among counts.rejected that failed authentication."`
	Timing
	Refusing     bool          `json:"refusing,omitempty" doc:"It is turning away requests that seem to be its sender's."`
	NoKey        bool          `json:"no_key,omitempty" doc:"Its latest accepted events got no key, so their repeats are not stopped."`
	BacklogSince time.Time     `json:"backlog_since,omitzero" doc:"Since when an event has been pending, not counting waits on purpose."`
	LastEvent    *Event        `json:"last_event,omitempty"`
	Destinations []Destination `json:"destinations,omitempty"`
	Schedules    []Schedule    `json:"schedules,omitempty"`
	History      *History      `json:"history,omitempty" doc:"Only in the overview."`
}

// Destination is the state of one of a route's destinations.
type Destination struct {
	Name        string    `json:"name"`
	URL         string    `json:"url" doc:"Masked; or stdout, or pull."`
	Via         string    `json:"via,omitempty" doc:"The connector that carries it."`
	Paused      bool      `json:"paused"`
	Breaker     string    `json:"breaker" enum:"closed,open"`
	RetryAt     time.Time `json:"retry_at,omitzero" doc:"After a failure, when it is next tried."`
	Failures    int       `json:"failures,omitempty" doc:"In a row."`
	Unavailable bool      `json:"unavailable,omitempty" doc:"Its connector is not connected, or nobody pulls it."`
	Failing     bool      `json:"failing,omitempty" doc:"Nothing gets through, whether or not the breaker is open."`
	Held        string    `json:"held,omitempty" enum:"failed,unknown" doc:"The status of its newest delivery that waits for a person."`
	LastError   string    `json:"last_error,omitempty"`
}

// History counts a route's events by time received. Item i of each series covers the step from Start + i*StepSeconds; the
// last holds the present. Failed is a part of Accepted, but for function errors.
type History struct {
	Start       time.Time `json:"start"`
	StepSeconds int64     `json:"step_seconds"`
	Accepted    []int64   `json:"accepted" doc:"Taken for delivery, whatever came of it."`
	Duplicate   []int64   `json:"duplicate"`
	Rejected    []int64   `json:"rejected" doc:"For any other reason."`
	Filtered    []int64   `json:"filtered" doc:"Those among rejected that a function stopped or split."`
	Refused     []int64   `json:"refused" doc:"Those among rejected that failed authentication."`
	Replaced    []int64   `json:"replaced" doc:"Those among rejected that are superseded, collected or stale."`
	RunsSaved   []int64   `json:"runs_saved" doc:"Replaced, less one for each collected event."`
	Failed      []int64   `json:"failed" doc:"Now failed, unknown or error."`
}

// Pause chooses what to pause, resume or try now.
type Pause struct {
	Destination string `json:"destination,omitempty" doc:"Left out: all of the route's."`
}
