# The agent's test under systemd is in test/matrix, which `make test-kernels` runs.
BROOD_CHURN_JOBS ?= 1000

.PHONY: bench-agent
bench-agent: build ## put 1,000 jobs and 1,000,000 processes through the agent; needs root
	@$(INSTALL_PACKAGES) $(BENCH_PACKAGES)
	@$(MAKE) -s scenario
	$(BUILT) BROOD_CHURN_JOBS=$(BROOD_CHURN_JOBS) go test -count=1 -timeout=90m -v -run '^TestChurn$$' ./test/agent
