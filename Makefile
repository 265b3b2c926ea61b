# The first use finds a Go that is new enough for go.mod, or fetches one.
GO = $(eval GO := $(shell scripts/ensure-go))$(GO)
WITH_GO = env "PATH=$(dir $(GO)):$(CURDIR)/.tools/bin:$(PATH)"
WITH_ANSIBLE = env "PATH=$(CURDIR)/.tools/ansible/bin:$(dir $(GO)):$(PATH)"
# The lab needs root.
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=LAB_KUBERNETES_SOURCE,KUBESPRAY,KUBESPRAY_RUNS,SEED,TRIALS) $(WITH_GO)
E2E = $(AS_ROOT) go test -tags e2e -count 1 -parallel 100 -v

TYPE ?= host
RUN ?= .

.PHONY: build demo demo-down test differential e2e e2e-long chaos bench lint dist

build:
	$(WITH_GO) go build -o bin/ ./cmd/etcdspray ./cmd/lab

demo: build
	@$(AS_ROOT) scripts/demo $(TYPE)

demo-down: build
	$(AS_ROOT) bin/lab down

test:
	$(WITH_GO) go test ./...

differential:
	scripts/ensure-tool ansible
	$(WITH_ANSIBLE) go test -tags differential ./inventory/... </dev/null

e2e:
	$(E2E) -p 1 -timeout 40m -run '$(RUN)' -skip '^TestLong' ./internal/lab/... ./internal/e2e

e2e-long:
	$(E2E) -timeout 90m -run '^TestLong/$(RUN)' ./internal/e2e

chaos:
	export TRIALS=$${TRIALS:-30}; $(E2E) -timeout 120m -run '^TestChaos/$(RUN)' ./internal/e2e

bench:
	scripts/ensure-tool ansible
	$(WITH_ANSIBLE) go test -tags differential -run '^$$' -bench . ./inventory ./internal/spec </dev/null
	$(if $(KUBESPRAY),scripts/ensure-tool ansible-for-kubespray)
	$(E2E) -timeout 90m -run '^$$' -bench '$(RUN)' -benchtime 1x ./internal/e2e

lint:
	$(WITH_GO) scripts/ensure-tool golangci-lint
	$(WITH_GO) go build ./...
	$(WITH_GO) go vet -tags e2e,differential ./...
	$(WITH_GO) golangci-lint run ./...

dist:
	$(WITH_GO) scripts/dist
