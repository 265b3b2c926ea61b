version: "2"
run:
  build-tags: [e2e, differential]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports go one way; docs/architecture.md has the picture.
    depguard:
      rules:
        inventory:
          files: ["**/inventory/**", "!$test"]
          list-mode: lax
          deny: &ours [{pkg: github.com/etcdspray/etcdspray/, desc: "it is further up"}]
          allow:
            - github.com/etcdspray/etcdspray/inventory
        deprecations:
          files: ["**/deprecations/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/deprecations
            - github.com/etcdspray/etcdspray/inventory
            - github.com/etcdspray/etcdspray/internal/atomicfile
            - github.com/etcdspray/etcdspray/internal/etcdflag
        spec:
          files: ["**/internal/spec/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/deprecations
            - github.com/etcdspray/etcdspray/inventory
            - github.com/etcdspray/etcdspray/internal/artifact
            - github.com/etcdspray/etcdspray/internal/etcdflag
        templates:
          files: ["**/templates/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/etcdflag
            - github.com/etcdspray/etcdspray/internal/spec
        basics:
          files: ["**/internal/{artifact,atomicfile,backup,etcdflag,pki,remote}/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/atomicfile
        engine:
          files: ["**/tasks/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/remote
        planners:
          files: ["**/tasks/*/*.go", "**/internal/host/**"]
          deny:
            - {pkg: github.com/etcdspray/etcdspray/internal/workflow, desc: "it is further up"}
            - {pkg: github.com/etcdspray/etcdspray/internal/ui, desc: "it is further up"}
            - {pkg: github.com/etcdspray/etcdspray/internal/settings, desc: "it is further up"}
        product:
          files: ["$all", "!**/lab/**", "!**/e2e/**"]
          deny:
            - {pkg: github.com/etcdspray/etcdspray/internal/lab, desc: "the lab is no part of the product"}
  exclusions:
    presets: [comments, std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
