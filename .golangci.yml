version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gochecknoinits
    - misspell
    - nolintlint
    - unconvert
    - wastedassign
  settings:
    depguard:
      rules:
        test-helpers:
          files: ["!$test", "!**/*test/*.go", "!**/e2e/**", "!**/testenv/**"]
          deny:
            - pkg: github.com/stretchr/testify
              desc: only tests and their helper packages may import it
            - pkg: github.com/letsencrypt/pebble
              desc: only tests may import it
        # Imports point one way. Each rule names the groups that come before one group, and so may not import it.
        below-kv:
          files:
            - "${config-path}/internal/{wire,units,socket}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/kv, desc: kv is a later group in docs/architecture.md }]
        below-event:
          files:
            - "${config-path}/internal/{wire,units,socket}/**"
            - "${config-path}/kv/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/event, desc: event is a later group in docs/architecture.md }]
        below-signature:
          files:
            - "${config-path}/internal/{wire,units,socket,event}/**"
            - "${config-path}/kv/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/signature, desc: signature is a later group in docs/architecture.md }]
        below-runtime:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature}/**"
            - "${config-path}/kv/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/runtime, desc: runtime is a later group in docs/architecture.md }]
        below-functions:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature}/**"
            - "${config-path}/{kv,runtime}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/functions, desc: functions is a later group in docs/architecture.md }]
        below-config:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/config, desc: config is a later group in docs/architecture.md }]
        below-store:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/store, desc: store is a later group in docs/architecture.md }]
        below-routing:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config,store}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/routing, desc: routing is a later group in docs/architecture.md }]
        below-delivery:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config,store,routing}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/delivery, desc: delivery is a later group in docs/architecture.md }]
        below-ingress:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config,store,routing,delivery,egress}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/ingress, desc: ingress is a later group in docs/architecture.md }]
        below-egress:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config,store,routing,delivery,ingress}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/egress, desc: egress is a later group in docs/architecture.md }]
        below-operate:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config,store,routing,delivery,ingress,egress}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/operate, desc: operate is a later group in docs/architecture.md }]
        below-trial:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config,store,routing,delivery,ingress,egress,operate}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/trial, desc: trial is a later group in docs/architecture.md }]
        below-admin:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config,store,routing,delivery,ingress,egress,operate,trial}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/admin, desc: admin is a later group in docs/architecture.md }]
        below-server:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config,store,routing,delivery,ingress,egress,operate,trial,admin}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/server, desc: server is a later group in docs/architecture.md }]
        below-cli:
          files:
            - "${config-path}/internal/{wire,units,socket,event,signature,config,store,routing,delivery,ingress,egress,operate,trial,admin,server}/**"
            - "${config-path}/{kv,runtime,functions}/**"
            - "!$test"
            - "!**/*test/*.go"
          deny: [{ pkg: github.com/hookonce/hookonce/internal/cli, desc: cli is a later group in docs/architecture.md }]
    errorlint:
      errorf: false
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
