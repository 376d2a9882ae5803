# test/collector is a module of its own. The Collector's packages run only there, and build faster without optimization.
IN_COLLECTOR = cd test/collector && GOFLAGS="$$GOFLAGS '-gcflags=all=-N -l -dwarf=false' -gcflags=std="

.PHONY: test-otlp lint-otlp
ifeq ($(FAIL_ON_SKIP),true)
test-otlp: gotestsum
endif

test-otlp: build ## send jobs through the real OpenTelemetry Collector to Prometheus and the dashboard; needs root
	@$(INSTALL_PACKAGES) prometheus util-linux
	$(IN_COLLECTOR) $(BUILT) $(patsubst scripts/%,../../scripts/%,$(GO_TEST:.cache/%=../../.cache/%)) $(TEST_FLAGS) ./...

lint: lint-otlp
lint-otlp: $(GOLANGCI_LINT)
	$(IN_COLLECTOR) ../../$(GOLANGCI_LINT) run ./...
