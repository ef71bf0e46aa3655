GO ?= go
TESTFLAGS ?=
# Many tests mostly wait, so one more runs than there are cores.
PARALLEL ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
NODES = integrations/n8n

.PHONY: build run test lint dist crashtest pulltest proxytest soak soak-postgres overload bench pgo test-n8n clean

build: ## build bin/hookonce
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/hookonce ./cmd/hookonce

run: build ## start an empty server on loopback, with a link to its pages
	@sh examples/demo/run.sh bin/hookonce

# Go's test cache cannot see the binary that the end-to-end tests build, hence -count 1. The profile would compile everything twice.
test: $(NODES)/node_modules ## run every test with the race detector
	npm test --prefix $(NODES)
	$(GO) test -race -pgo off -parallel $(PARALLEL) -count 1 -timeout 30m $(TESTFLAGS) ./...

lint: .ci/typecheck/node_modules $(NODES)/node_modules ## needs golangci-lint and npm
	@unformatted=$$(git ls-files -co --exclude-standard '*.go' | xargs gofmt -l); \
	test -z "$$unformatted" || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	$(GO) vet ./...
	golangci-lint run
	node .ci/typecheck/typecheck.mjs
	npm run lint --prefix $(NODES)

%/node_modules: %/package-lock.json
	npm ci --prefix $* --ignore-scripts --no-audit --no-fund
	@touch $@

dist: $(NODES)/node_modules ## release archives, .deb packages, the n8n nodes and checksums in dist/
	sh packaging/dist.sh

KILLS ?= 1000
SEED ?= 0
crashtest: ## kill hookonce KILLS times under load, and cut the power at each disk operation
	$(GO) test -count 1 -timeout 30m -run 'Each|NoDuplicate' ./internal/store/embedded -power-seeds 10
	$(GO) test -count 1 -timeout 60m -v -parallel 3 -run TestCrashes ./internal/e2e -crash-kills $(KILLS) -crash-seed $(SEED)

PULL_KILLS ?= 40
pulltest: ## kill hookonce PULL_KILLS times while consumers pull, on the embedded store and on PostgreSQL
	$(GO) test -count 1 -timeout 30m -v -run TestPulledEvents ./internal/e2e -pull-kills $(PULL_KILLS)

BACKEND_KILLS ?= 200
proxytest: ## kill a backend BACKEND_KILLS times under load, behind each of nginx, Caddy and Apache
	$(GO) test -count 1 -timeout 30m -v -parallel 3 -run TestBehindAProxy ./internal/e2e -backend-kills $(BACKEND_KILLS)

SOAK ?= 15m
soak: ## steady load for SOAK; fails unless memory, goroutines and disk level off
	$(GO) test -count 1 -timeout 0 -v -run TestSoak ./internal/e2e -soak $(SOAK)

soak-postgres: ## half an hour of modest load on PostgreSQL; fails unless every table and index levels off
	$(GO) test -count 1 -timeout 0 -v -run TestTablesLevelOff ./internal/e2e -growth 30m

overload: ## 2,000 slow clients and 200 uploads of 25 MiB; fails if the heap passes 512 MiB
	$(GO) test -count 1 -timeout 30m -v -run TestOverload ./internal/e2e -overload

bench: build ## measure against nginx + Lua + Redis; see docs/performance.md
	$(GO) run ./bench $(BENCHFLAGS)

PGO_ROWS ?= ^(default|r.dedupe|Lua|200 B|delivering too)|^(sum|change).*28 KB|items-to-ship|low-stock
pgo: ## renew the profile that guides the compiler; needs what bench does
	rm -rf bin/profiles && mkdir -p bin/profiles
	CGO_ENABLED=0 $(GO) build -trimpath -tags profile -pgo off -o bin/profiled ./cmd/hookonce
	HOOKONCE_PROFILES="$(abspath bin/profiles)" $(GO) run ./bench -binary bin/profiled -length 3s -rounds 1 -only '$(PGO_ROWS)'
	$(GO) tool pprof -proto -symbolize none bin/profiled bin/profiles/* > cmd/hookonce/default.pgo

N8N_CACHE ?= $(HOME)/.cache/hookonce/n8n

# Needs PostgreSQL's programs and Chromium.
test-n8n: $(N8N_CACHE)/node_modules/.package-lock.json $(NODES)/node_modules ## run the nodes and the shipped workflows in a real n8n
	N8N_CACHE="$(abspath $(N8N_CACHE))" N8N_NODES="$$(sh $(NODES)/pack.sh bin)" \
	$(GO) test -tags n8n -count 1 -timeout 60m -v -run '^TestN8N' ./internal/e2e $(TESTFLAGS)
	$(GO) test -run '^$$' -bench 'PullThroughput' -benchtime 50000x ./internal/e2e

# npm writes this file last, so an interrupted install is done again. It takes about 3 GB.
$(N8N_CACHE)/node_modules/.package-lock.json: | $(N8N_CACHE)/node/bin/node
	PATH="$(abspath $(N8N_CACHE))/node/bin:$$PATH" \
	npm install --prefix "$(N8N_CACHE)" --ignore-scripts --no-audit --no-fund --save-exact n8n@2.39.10

$(N8N_CACHE)/node/bin/node:
	@command -v micromamba >/dev/null || { echo "install micromamba, or unpack Node.js 24 so that $@ exists"; exit 1; }
	micromamba create --yes --prefix "$(abspath $(N8N_CACHE))/node" --channel conda-forge nodejs=24

clean:
	rm -rf bin dist
