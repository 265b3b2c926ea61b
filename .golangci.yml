version: "2"
run:
  build-tags: [e2e, differential, compat]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports go one way; docs/architecture.md has the floors. A name that ends in $ is that package alone.
    depguard:
      rules:
        product:
          files: ["$all", "!$test", "!**/lab/**", "!**/e2e/**"]
          deny:
            - {pkg: github.com/etcdspray/etcdspray/internal/lab, desc: "it is for tests only"}
            - {pkg: github.com/etcdspray/etcdspray/internal/recording, desc: "it is for tests only"}
            - {pkg: github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest, desc: "it is for tests only"}
            - {pkg: github.com/etcdspray/etcdspray/tasks/internal/tasktest, desc: "it is for tests only"}
        # Floor 1
        basics:
          files: ["**/internal/{artifact,atomicfile,backup,etcdflag,pki,progress,remote,text,yamltree}/**", "!$test"]
          list-mode: lax
          deny: &ours [{pkg: github.com/etcdspray/etcdspray/, desc: "it is further up, or beside this one"}]
          allow:
            - github.com/etcdspray/etcdspray/internal/progress
            - github.com/etcdspray/etcdspray/internal/atomicfile
            - github.com/etcdspray/etcdspray/internal/text
        inventory:
          files: ["**/inventory/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/inventory
            - github.com/etcdspray/etcdspray/internal/text
        deprecations:
          files: ["**/deprecations/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/deprecations
            - github.com/etcdspray/etcdspray/inventory
            - github.com/etcdspray/etcdspray/internal/atomicfile
            - github.com/etcdspray/etcdspray/internal/etcdflag
            - github.com/etcdspray/etcdspray/internal/text
        # Floor 2
        model:
          files: ["**/internal/spec/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/inventory
            - github.com/etcdspray/etcdspray/internal/artifact
            - github.com/etcdspray/etcdspray/internal/etcdflag
        rules:
          files: ["**/internal/spec/rules/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/deprecations
            - github.com/etcdspray/etcdspray/inventory
            - github.com/etcdspray/etcdspray/internal/artifact
            - github.com/etcdspray/etcdspray/internal/etcdflag
            - github.com/etcdspray/etcdspray/internal/spec$
        resolve:
          files: ["**/internal/spec/resolve/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/deprecations
            - github.com/etcdspray/etcdspray/inventory
            - github.com/etcdspray/etcdspray/internal/artifact
            - github.com/etcdspray/etcdspray/internal/etcdflag
            - github.com/etcdspray/etcdspray/internal/spec$
            - github.com/etcdspray/etcdspray/internal/spec/resolve/internal/kubespray
            - github.com/etcdspray/etcdspray/internal/spec/rules
            - github.com/etcdspray/etcdspray/internal/text
        kubespray:
          files: ["**/internal/spec/resolve/internal/kubespray/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/inventory
        # Floor 3
        scripts:
          files: ["**/internal/script/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/remote
        engine:
          files: ["**/tasks/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/progress
            - github.com/etcdspray/etcdspray/internal/remote
            - github.com/etcdspray/etcdspray/internal/script
        templates:
          files: ["**/templates/*.go", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/etcdflag
            - github.com/etcdspray/etcdspray/internal/spec$
        host:
          files: ["**/internal/host/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/progress
            - github.com/etcdspray/etcdspray/internal/artifact
            - github.com/etcdspray/etcdspray/internal/pki
            - github.com/etcdspray/etcdspray/internal/script
            - github.com/etcdspray/etcdspray/internal/spec$
            - github.com/etcdspray/etcdspray/tasks$
            - github.com/etcdspray/etcdspray/templates
            - github.com/etcdspray/etcdspray/internal/remote
        kubeapi:
          files: ["**/internal/kubeapi/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/host
            - github.com/etcdspray/etcdspray/internal/pki
            - github.com/etcdspray/etcdspray/internal/spec$
            - github.com/etcdspray/etcdspray/internal/yamltree
            - github.com/etcdspray/etcdspray/tasks$
        managed:
          files: ["**/internal/managed/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/host
            - github.com/etcdspray/etcdspray/internal/spec$
            - github.com/etcdspray/etcdspray/internal/yamltree
            - github.com/etcdspray/etcdspray/tasks$
        preflight:
          files: ["**/internal/preflight/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/host
            - github.com/etcdspray/etcdspray/internal/pki
            - github.com/etcdspray/etcdspray/internal/script
            - github.com/etcdspray/etcdspray/internal/spec$
            - github.com/etcdspray/etcdspray/tasks$
        # Floor 4. No component imports another, and Go keeps the others out of etcd's internal packages.
        components:
          files: ["**/tasks/*/**", "!**/statetest/**", "!**/tasktest/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/progress
            - github.com/etcdspray/etcdspray/internal/artifact
            - github.com/etcdspray/etcdspray/internal/pki
            - github.com/etcdspray/etcdspray/internal/script
            - github.com/etcdspray/etcdspray/internal/spec$
            - github.com/etcdspray/etcdspray/tasks$
            - github.com/etcdspray/etcdspray/templates
            - github.com/etcdspray/etcdspray/internal/backup
            - github.com/etcdspray/etcdspray/internal/etcdflag
            - github.com/etcdspray/etcdspray/internal/host
            - github.com/etcdspray/etcdspray/internal/kubeapi
            - github.com/etcdspray/etcdspray/internal/managed
            - github.com/etcdspray/etcdspray/internal/yamltree
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/
        etcd-client:
          files: ["**/tasks/etcd/internal/client/**", "!$test"]
          list-mode: lax
          deny: &rooms [{pkg: github.com/etcdspray/etcdspray/tasks/etcd/internal/, desc: "see the package comment of tasks/etcd"}]
        etcd-wal:
          files: ["**/tasks/etcd/internal/wal/**", "!$test"]
          deny: *ours
        etcd-solver:
          files: ["**/tasks/etcd/internal/solver/**", "!$test"]
          deny: *ours
        etcd-instance:
          files: ["**/tasks/etcd/internal/instance/**", "!$test"]
          list-mode: lax
          deny: *rooms
          allow:
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/client
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/wal
        etcd-trust:
          files: ["**/tasks/etcd/internal/trust/**", "!$test"]
          list-mode: lax
          deny: *rooms
          allow:
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/client
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/instance
        etcd-state:
          files: ["**/tasks/etcd/internal/state/**", "!$test"]
          list-mode: lax
          deny: *rooms
          allow:
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/client
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/instance
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/trust
        etcd-certs:
          files: ["**/tasks/etcd/internal/certs/**", "!$test"]
          list-mode: lax
          deny: *rooms
          allow:
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/client
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/instance
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/solver
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/state
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/trust
        etcd-prepare:
          files: ["**/tasks/etcd/internal/prepare/**", "!$test"]
          list-mode: lax
          deny: *rooms
          allow:
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/certs
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/client
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/instance
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/state
        etcd-rollout:
          files: ["**/tasks/etcd/internal/rollout/**", "!$test"]
          list-mode: lax
          deny: *rooms
          allow:
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/certs
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/client
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/instance
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/prepare
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/solver
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/state
        etcd-recovery:
          files: ["**/tasks/etcd/internal/recovery/**", "!$test"]
          list-mode: lax
          deny: *rooms
          allow:
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/client
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/instance
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/prepare
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/state
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/trust
        etcd-maintenance:
          files: ["**/tasks/etcd/internal/maintenance/**", "!$test"]
          list-mode: lax
          deny: *rooms
          allow:
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/certs
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/client
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/instance
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/solver
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/state
        etcd-diagnosis:
          files: ["**/tasks/etcd/internal/diagnosis/**", "!$test"]
          list-mode: lax
          deny: *rooms
          allow:
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/client
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/instance
            - github.com/etcdspray/etcdspray/tasks/etcd/internal/state
        # Floor 5
        ui:
          files: ["**/internal/ui/**", "!$test"]
          list-mode: lax
          deny: *ours
          allow:
            - github.com/etcdspray/etcdspray/internal/progress
            - github.com/etcdspray/etcdspray/tasks$
        workflow:
          files: ["**/internal/workflow/**"]
          deny:
            - {pkg: github.com/etcdspray/etcdspray/internal/ui, desc: "output is for cmd"}
            - {pkg: github.com/etcdspray/etcdspray/internal/report, desc: "output is for cmd"}
    lll:
      line-length: 140
      tab-width: 4
  exclusions:
    presets: [comments, std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
