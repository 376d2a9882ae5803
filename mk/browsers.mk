BROWSER_PACKAGES = $(TEST_PACKAGES) $(PYTEST_PACKAGES) python3-pytest-rerunfailures \
	chromium-headless-shell firefox-esr webkit2gtk-driver
BROWSER_TEST = PATH="$$PATH:$(CURDIR)/.cache/geckodriver/bin:$(CURDIR)/.cache/nextest/bin:$(CURDIR)/.cache/duckdb/bin" \
	$(BUILT) $(GO_TEST) -tags=browsers -timeout=20m
BROOD_HEALTHY_RUNS ?= 20

.PHONY: test-browsers bench-browsers browsers newest-harnesses
ifeq ($(FAIL_ON_SKIP),true)
test-browsers: gotestsum
endif

# Where a package also has quick tests, the names of the slow ones begin with TestReal.
test-browsers: browsers newest-harnesses ## run the slow tests with real browsers and test harnesses; needs root
	$(BROWSER_TEST) $(TEST_FLAGS) ./test/chromium ./test/harness ./test/page
	$(BROWSER_TEST) -parallel=3 -run='^TestReal' $(TEST_FLAGS) ./test/leaks ./test/agent ./test/pipeline

bench-browsers: browsers ## run each browser 20 times, and want no false crash or leak; needs root
	BROOD_HEALTHY_RUNS=$(BROOD_HEALTHY_RUNS) $(BROWSER_TEST) -v -run='^TestRealHealthyRuns$$' ./test/leaks

browsers: build node-modules
	@$(INSTALL_PACKAGES) $(BROWSER_PACKAGES)
	@scripts/install-conda-program geckodriver geckodriver
	@scripts/install-conda-program duckdb duckdb-cli=1.5.1

newest-harnesses:
	@scripts/install-newest-harnesses
	@scripts/install-nextest
