# A target with a "## text" comment shows in `make help`. mk/*.mk adds more.

# The Debian packages that each kind of work needs.
NODE_PACKAGES = $(if $(shell command -v node),,nodejs) $(if $(shell command -v npm),,npm)
JAVA_PACKAGES = $(if $(shell command -v javac),,default-jdk-headless)
GENERATE_PACKAGES = clang-14 llvm-14 libbpf-dev linux-libc-dev
LINT_PACKAGES = shellcheck
PYTEST_PACKAGES = python3-pytest python3-pytest-xdist
TEST_PACKAGES = gcc g++ libc6-dev python3 chromium chromium-sandbox chromium-driver \
	strace tmux xvfb xauth curl sudo prometheus systemd procps util-linux $(JAVA_PACKAGES) $(NODE_PACKAGES)
# qemu-system-x86 brings the libraries for the newer QEMU of scripts/fetch-qemu.
GUEST_PACKAGES = debian-archive-keyring gcc libc6-dev qemu-system-x86 busybox-static cpio xz-utils
KERNEL_PACKAGES = systemd procps util-linux gcc-aarch64-linux-gnu libc6-dev-arm64-cross

INSTALL_PACKAGES := scripts/install-packages
GOLANGCI_LINT := .cache/tools/golangci-lint-v2.12.2
GOTESTSUM := .cache/tools/gotestsum-v1.13.0

# With FAIL_ON_SKIP=true, as in .ci/run, a skipped test fails the run.
ifeq ($(FAIL_ON_SKIP),true)
GO_TEST ?= scripts/test-without-skips $(GOTESTSUM)
test test-kernels test-dist: gotestsum
endif
GO_TEST ?= go test
# `make lint` runs vet.
GO_TEST += -count=1 -vet=off
# All that is built shares these settings, and so one set of compiled packages.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath
# The compiler is a fifth quicker if it collects garbage less often.
GOFLAGS += '-toolexec=/usr/bin/env GOGC=400'
# What `make test` runs, as in: make test PACKAGES=./procfs TEST_FLAGS='-run Tree'
PACKAGES ?= ./...
TEST_FLAGS ?=
BUILT = BROOD_BINARY='$(CURDIR)/bin/brood' BROOD_SCENARIO='$(CURDIR)/bin/scenario'

.DEFAULT_GOAL := help
.PHONY: help build generate check-generated lint test test-kernels ci gotestsum qemu kernels scenario node-modules clean

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-17s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build bin/brood, a static binary; needs only Go
	go build -o bin/brood ./cmd/brood

generate: ## rebuild the committed BPF objects from their C source
	@$(INSTALL_PACKAGES) $(GENERATE_PACKAGES)
	go generate ./bpf

check-generated: ## fail if the committed BPF objects are stale
	@$(INSTALL_PACKAGES) $(GENERATE_PACKAGES)
	scripts/check-generated

# golangci-lint runs vet for this architecture.
lint: $(GOLANGCI_LINT) ## run golangci-lint, go vet and shellcheck
	@$(INSTALL_PACKAGES) $(LINT_PACKAGES)
	$(GOLANGCI_LINT) run ./...
	GOARCH=arm64 go vet ./...
	git grep -lE '^#!.*[/ ](ba)?sh$$' -- ':!*.go' ':!*.md' ':!*.txtar' | xargs shellcheck -x

# Most tests wait for other programs, so more of them run at once than there are CPUs.
test: build ## run the unit tests and the quick end-to-end tests; most need root
	@$(INSTALL_PACKAGES) $(TEST_PACKAGES)
	@$(MAKE) -s scenario
	$(BUILT) scripts/test '$(PACKAGES)' $(GO_TEST) -parallel=6 $(TEST_FLAGS)

test-kernels: build kernels ## run the kernel-facing tests on Linux 6.1, 6.12 and 7.0, and on arm64, under QEMU
	@$(MAKE) -s scenario
	$(BUILT) $(GO_TEST) -tags=matrix -timeout=45m $(TEST_FLAGS) ./test/matrix/...

ci: ## run every check, as CI does; a skipped test fails
	.ci/run

gotestsum: $(GOTESTSUM)

qemu:
	@$(INSTALL_PACKAGES) $(GUEST_PACKAGES)
	@scripts/fetch-qemu

kernels: qemu
	@$(INSTALL_PACKAGES) $(KERNEL_PACKAGES)
	@scripts/fetch-kernel bookworm 6.1
	@scripts/fetch-kernel trixie 6.12
	@scripts/fetch-kernel trixie-backports 7.0
	@scripts/fetch-arm64

scenario:
	$(MAKE) -C testdata/scenario

node-modules:
	@$(INSTALL_PACKAGES) $(NODE_PACKAGES)
	@scripts/install-node-modules

clean: ## remove what was built or downloaded
	rm -rf bin dist .cache /tmp/brood-testkit-$$(id -u)-*

.cache/tools/golangci-lint-%:
	scripts/install-go-tool github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$* $@ golangci-lint

.cache/tools/gotestsum-%:
	scripts/install-go-tool gotest.tools/gotestsum@$* $@

include $(wildcard mk/*.mk)
