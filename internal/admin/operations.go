package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/hookonce/hookonce/internal/admin/api"
	"github.com/hookonce/hookonce/internal/config"
	"github.com/hookonce/hookonce/kv"
)

const (
	maxRequestBody  = 4 * kv.MaxValueSize // room for a full value that is spaced out
	maxStrangerBody = 4 << 10

	read     = config.AccessRead
	operator = config.AccessOperator // who may also do whatever read may
	workflow = config.AccessWorkflow
	anyone   = config.Access("") // a call that has shown no token yet
)

// register lists every call, with its scope and the kinds of token that may make it besides the full one.
func (s *Server) register(a huma.API) {
	handle(a, "POST /session", "Sign in", s.signIn, anyone)
	handle(unscoped(a), "GET /session", "Get the session", s.whoAmI, read, workflow)
	handleRaw(a, "DELETE /session", "Sign out", s.signOut, anyone)

	handle(byHandler(a), "GET /overview", "Get the overview", s.overview, read)
	handle(byHandler(a), "GET /routes", "List routes", s.listRoutes, read)
	handle(byHandler(a), "GET /route-names", "List the names of routes", s.listRouteNames, read)
	handle(byHandler(a), "GET /counts", "Count events", s.countEvents, read)
	handle(byRoute(a), "GET /routes/{name}", "Get a route", s.getRoute, read)
	handle(a, "PUT /routes/{name}", "Save a route", s.saveRoute)
	handleRaw(a, "DELETE /routes/{name}", "Delete a route", s.deleteRoute)
	handle(byRoute(a), "GET /routes/{name}/definition", "Get a definition", s.getDefinition, read)
	handle(byRoute(a), "GET /routes/{name}/versions", "List versions", s.listVersions, read)
	handle(a, "POST /routes/{name}/rollback", "Roll back a route", s.rollBack)
	handle(a, "POST /routes/{name}/test", "Send a test", s.sendTest)
	handle(a, "POST /routes/{name}/pause", "Pause a route", s.pause)
	handle(a, "POST /routes/{name}/resume", "Resume a route", s.resume)
	handle(a, "POST /routes/{name}/try-now", "Try a route now", s.tryNow)

	handle(byHandler(a), "GET /events", "List events", s.listEvents, read)
	handle(byEvent(a), "GET /events/{id}", "Get an event", s.getEvent, read)
	handleRaw(byEvent(a), "GET /events/{id}/body", "Get a body", s.getBody, read)
	handle(byEvent(a), "POST /events/{id}/replay", "Replay an event", s.replay, operator)
	handle(byEvent(a), "POST /events/{id}/rerun", "Rerun an event", s.rerun, operator)
	handle(byEvent(a), "POST /events/{id}/resolve", "Resolve an event", s.resolve, operator, workflow)
	handle(byEvent(a), "POST /events/{id}/fail", "Fail an event", s.fail, operator, workflow)
	handle(byEvent(a), "POST /events/{id}/discard", "Discard an event", s.discard, operator)
	handle(byEvent(a), "POST /events/{id}/erase", "Erase a payload", s.erase, operator)
	handle(a, "POST /events/{id}/send", "Send a copy", s.send)
	handle(byEvent(a), "POST /events/{id}/dry-run", "Dry-run functions", s.dryRun, operator)

	handle(byHandler(a), "POST /bulk/count", "Count for a bulk job", s.countBulk, operator)
	handle(byHandler(a), "POST /bulk", "Start a bulk job", s.startBulk, operator)
	handle(byHandler(a), "GET /bulk", "List bulk jobs", s.listJobs, read)
	handle(s.byJob(a), "GET /bulk/{id}", "Get a bulk job", s.getJob, read)
	handle(s.byJob(a), "GET /bulk/{id}/events", "List the events of a bulk job", s.listJobEvents, read)
	handle(s.byJob(a), "DELETE /bulk/{id}", "Cancel a bulk job", s.cancelJob, operator)
	handle(a, "POST /erasures/count", "Count for an erasure", s.countErasure)
	handle(a, "POST /erasures", "Erase a person", s.startErasure)

	s.registerHandIn(a)
	s.registerSchedules(a)
	s.registerKV(a)

	handle(unscoped(a), "GET /builtins", "List built-ins", s.listBuiltins, read)
	handle(byHandler(a), "GET /functions", "List functions", s.listFunctions, read)
	handle(byRoute(a), "GET /functions/{route}/{index}", "Get a function", s.getFunction, read)
	handleRaw(byHandler(a), "GET /report", "Get a report", s.report, read)
	handle(a, "GET /audit", "List changes", s.listAudit, read)
	handle(a, "GET /nodes", "List nodes", s.listNodes, read)
	s.registerTrials(a)

	handle(a, "GET /tokens", "List tokens", s.listTokens)
	handle(a, "POST /tokens", "Create a token", s.createToken)
	handleRaw(a, "DELETE /tokens/{name}", "Revoke a token", s.revokeToken)
	handle(a, "GET /alert-channels", "List alert channels", s.listChannels)
	handle(a, "PUT /alert-channels/{name}", "Save an alert channel", s.saveChannel)
	handleRaw(a, "DELETE /alert-channels/{name}", "Delete an alert channel", s.deleteChannel)
	handle(a, "POST /alert-channels/{name}/test", "Test an alert channel", s.testChannel)
	s.registerStorage(a)
	describeStreams(a.OpenAPI())
}

// registerKV lists the calls on keys, which the workflow API has too.
func (s *Server) registerKV(a huma.API) {
	handle(byHandler(a), "GET /kv", "List stores", s.listStores, read, workflow)
	handle(byHandler(a), "GET /kv/{store}", "List keys", s.listKeys, read, workflow)
	handle(byHandler(a), "DELETE /kv/{store}", "Clear a store", s.clearStore, workflow)
	handle(byHandler(a), "GET /kv/{store}/{key}", "Get a key", s.getKey, read, workflow)
	handle(byHandler(a), "PUT /kv/{store}/{key}", "Set a key", s.putKey, workflow)
	handleRaw(byHandler(a), "DELETE /kv/{store}/{key}", "Delete a key", s.deleteKey, workflow)
	handle(byHandler(a), "POST /kv/{store}/{key}/expire", "Change the expiry of a key", s.expireKey, workflow)
	handle(byHandler(a), "POST /kv/{store}/{key}/incr", "Increment a key", s.incrKey, workflow)
}

func (s *Server) buildAPI(title, prefix string, register func(huma.API)) http.Handler {
	cfg := huma.DefaultConfig(title, s.opts.Version)
	cfg.OpenAPIPath, cfg.DocsPath, cfg.SchemasPath, cfg.CreateHooks = "", "", "", nil
	cfg.RejectUnknownQueryParameters = true // a misspelt prefix must not clear a whole store
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshal}
	cfg.Formats = map[string]huma.Format{"application/json": format, "json": format} // the second is for +json
	cfg.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	cfg.Security = []map[string][]string{{"token": {}}}

	describeProblems(&cfg)

	mux := http.NewServeMux()
	a := humago.NewWithPrefix(mux, prefix, cfg)
	register(a)
	document := sync.OnceValues(a.OpenAPI().MarshalJSON)
	mux.HandleFunc("GET "+prefix+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		content, err := document()
		if err != nil {
			writeProblem(w, problemOf(err))
			return
		}
		w.Header().Set("Content-Type", "application/openapi+json")
		_, _ = w.Write(content) // the client has gone
	})
	return mux
}

// unmarshal ignores the byte-order mark that Windows tools put first.
func unmarshal(data []byte, v any) error {
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), v)
}

// Revealing is embedded in every input. authenticate reads the parameter; this documents and validates it.
type Revealing struct {
	Reveal bool `query:"reveal" doc:"Show credentials. Only for the full token."`
}

type noInput struct{ Revealing }

type output[T any] struct{ Body T }

// handle registers a call that answers with JSON.
func handle[I, O any](a huma.API, pattern, summary string, serve func(*call, *I) (O, error), allowed ...config.Access) {
	handleRaw(a, pattern, summary, func(c *call, in *I) (*output[O], error) {
		body, err := serve(c, in)
		return &output[O]{body}, err
	}, allowed...)
}

// handleRaw registers a call whose output is in huma's own form.
func handleRaw[I, O any](a huma.API, pattern, summary string, serve func(*call, *I) (*O, error), allowed ...config.Access) {
	scope := scopeOf(a)
	huma.Register(scope.API, operation(pattern, summary, allowed, scope), func(ctx context.Context, in *I) (*O, error) {
		c := ctx.Value(callKey{}).(*call)
		out, err := serve(c, in)
		if err != nil {
			return nil, c.problem(err)
		}
		return out, nil
	})
}

func operation(pattern, summary string, allowed []config.Access, scope scope) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	tag, _, _ := strings.Cut(path[1:], "/")
	op := huma.Operation{
		Method: method, Path: path, Summary: summary, Tags: []string{tag}, MaxBodyBytes: maxRequestBody,
		OperationID: strings.NewReplacer(" a ", "-", " an ", "-", " the ", "-", " ", "-").Replace(strings.ToLower(summary)),
		Description: "Tokens: full",
	}
	for _, access := range allowed {
		if access == read {
			op.Description += ", " + string(operator)
		}
		op.Description += ", " + string(access)
	}
	op.Description += ". For a token that has routes: " + scope.promise + "."
	if slices.Contains(allowed, anyone) {
		op.Description, op.Security = "Needs no token.", []map[string][]string{{}}
		op.MaxBodyBytes = maxStrangerBody
	}
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		c := ctx.Context().Value(callKey{}).(*call)
		err := c.require(allowed...)
		if err == nil && c.limited() {
			err = scope.admit(c, ctx.Param)
		}
		if err != nil {
			writeProblem(c.w, c.problem(err))
			return
		}
		next(ctx)
	}}
	return op
}

// orZero stands in for an optional body that was left out.
func orZero[T any](body *T) *T {
	if body == nil {
		return new(T)
	}
	return body
}

// list returns a page whose items encode as [] when there are none.
func list[T any](items []T, next string) api.List[T] {
	return api.List[T]{Items: append([]T{}, items...), Next: next}
}

func convert[A, B any](from []A, to func(A) B) []B {
	result := make([]B, len(from))
	for i := range from {
		result[i] = to(from[i])
	}
	return result
}
