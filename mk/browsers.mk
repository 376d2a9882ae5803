BROWSER_PACKAGES = firefox-esr webkit2gtk-driver chromium chromium-headless-shell xvfb strace util-linux

.PHONY: test-browsers
ifeq ($(FAIL_ON_SKIP),true)
test-browsers: gotestsum
endif

test-browsers: build node-modules ## run the slow tests with real Firefox, WebKit and Chromium; needs root
	@$(INSTALL_PACKAGES) $(BROWSER_PACKAGES)
	@scripts/install-geckodriver
	PATH="$$PATH:$(CURDIR)/.cache/geckodriver/bin" $(BUILT) $(GO_TEST) -tags=browsers -count=1 -timeout=20m -run='^TestReal' $(TEST_FLAGS) ./test/leaks
