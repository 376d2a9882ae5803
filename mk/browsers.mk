BROWSER_PACKAGES = firefox-esr webkit2gtk-driver chromium chromium-headless-shell chromium-sandbox xvfb strace util-linux \
	$(PYTEST_PACKAGES)

.PHONY: test-browsers
ifeq ($(FAIL_ON_SKIP),true)
test-browsers: gotestsum
endif

test-browsers: build node-modules ## run the slow tests with real browsers and test harnesses; needs root
	@$(INSTALL_PACKAGES) $(BROWSER_PACKAGES)
	@scripts/install-geckodriver
	$(BUILT) $(GO_TEST) -tags=browsers -timeout=20m $(TEST_FLAGS) ./test/chromium ./test/harness ./test/page
	PATH="$$PATH:$(CURDIR)/.cache/geckodriver/bin" $(BUILT) $(GO_TEST) -tags=browsers -timeout=20m -run='^TestReal' $(TEST_FLAGS) ./test/leaks
