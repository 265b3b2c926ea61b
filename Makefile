SHELL := /bin/bash
# ensure-go finds a Go that is new enough for go.mod, or fetches one.
export PATH := $(dir $(shell scripts/ensure-go)):$(CURDIR)/.tools/bin:$(PATH)

# The lab needs root.
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=LAB_KUBERNETES_SOURCE,ETCDSPRAY,KUBESPRAY,KUBESPRAY_RUNS,RUNS,SEED,TRIALS,OPERATIONS,FAULT,EVERY_STEP env "PATH=$$PATH")
WITH_ANSIBLE = PATH="$$PWD/.tools/ansible/bin:$$PATH"
E2E = $(AS_ROOT) go test -tags e2e -count 1 -parallel 100 -v

TYPE ?= host
RUN ?= .
FUZZTIME ?= 10m

.PHONY: build demo demo-down test compat release-source plans recordings differential e2e e2e-long e2e-vm kubespray chaos soak fuzz mutants bench lint shellcheck cover dist

build:
	go build -o bin/ ./cmd/etcdspray ./cmd/lab

demo: build
	@$(AS_ROOT) scripts/demo $(TYPE)

demo-down: build
	$(AS_ROOT) bin/lab down

test:
	go test ./...

compat:
	scripts/ensure-tool apidiff
	go test -tags compat -count 1 -v ./internal/compat

# release-source archives what it takes to build the released commit, for compat and the lab scenarios.
release-source:
	git archive -9 -o internal/compat/release/source.tar.gz "$$(cat internal/compat/release/commit)" -- \
		go.mod go.sum cmd/etcdspray deprecations internal inventory tasks templates \
		':!*_test.go' ':!*/testdata/*' ':!internal/compat' ':!internal/e2e' ':!internal/lab'

# plans rewrites the expected plans from the recorded states, and recordings records those anew in the lab.
plans:
	go test ./cmd/etcdspray -run '^TestPlans$$' -update

recordings:
	$(E2E) -timeout 30m -run '^TestRecord/$(RUN)' ./internal/e2e
	$(if $(AS_ROOT),sudo chown -R $$(id -u):$$(id -g) cmd/etcdspray/testdata/states)
	$(MAKE) plans

differential:
	scripts/ensure-tool ansible
	$(WITH_ANSIBLE) go test -tags differential ./inventory/... </dev/null

# The chaos trials that need Kubernetes are left to `make chaos`.
e2e:
	$(E2E) -p 1 -timeout 40m -run '$(RUN)' -skip '^Test(Long|Mutants|Record|Kubespray|VM|Soak|ChaosKubernetes)|^TestChaos/(scale|migrate|restore)' ./internal/lab/... ./internal/e2e

e2e-long:
	$(E2E) -timeout 180m -run '^TestLong/$(RUN)' ./internal/e2e

e2e-vm:
	$(E2E) -timeout 120m -run '^TestVM/$(RUN)' ./internal/e2e

kubespray:
	scripts/ensure-tool ansible-for-kubespray
	$(E2E) -timeout 90m -run '^TestKubespray$$' ./internal/e2e
	$(if $(AS_ROOT),sudo chown -R $$(id -u):$$(id -g) cmd/etcdspray/testdata/states)
	$(MAKE) plans

chaos:
	export TRIALS=$${TRIALS:-26} EVERY_STEP=$${EVERY_STEP-yes}; $(E2E) -timeout 240m -run '^TestChaos/$(RUN)' ./internal/e2e

soak:
	$(E2E) -timeout 120m -run '^TestSoak$$' ./internal/e2e

# Go fuzzes one target at a time.
fuzz:
	grep -r --include '*_test.go' -o '^func Fuzz\w*' . | grep -E -e '$(RUN)' | while IFS=' :' read -r file _ target; do \
		go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) "$${file%/*}" </dev/null || exit; \
	done

mutants:
	$(E2E) -timeout 40m -run '^TestMutants/$(RUN)' ./internal/e2e

bench:
	scripts/ensure-tool $(if $(KUBESPRAY),ansible-for-kubespray,ansible)
	$(WITH_ANSIBLE) go test -tags differential -run '^$$' -bench '$(RUN)' ./inventory ./internal/spec/... </dev/null
	$(E2E) -timeout 240m -run '^$$' -bench '$(RUN)' -benchtime 1x ./internal/e2e

lint: shellcheck
	scripts/ensure-tool golangci-lint
	go build ./...
	go vet -tags e2e,differential,compat ./...
	golangci-lint run ./...

# find, unlike git, also works in an exported tree.
shellcheck:
	scripts/ensure-tool shellcheck
	find . \( -path ./.git -o -path ./.tools -o -path ./bin -o -path ./dist \) -prune -o \
		-type f ! -name '*.yaml' \( -name '*.sh' -o -path './scripts/*' -o -path ./.ci/run \) -exec shellcheck {} +

cover:
	scripts/cover ./tasks/... ./internal/workflow/...

dist:
	scripts/dist
