DIST_PACKAGES = git xz-utils
# The release's name, as in: make dist VERSION=1.2.0. By default it comes from git.
VERSION ?=

.PHONY: dist test-dist
dist: ## build archives and Debian packages for amd64 and arm64 in dist/
	@$(INSTALL_PACKAGES) $(DIST_PACKAGES)
	scripts/dist dist $(VERSION)

test-dist: ## build the release, install it in a private namespace and use it
	@$(INSTALL_PACKAGES) $(DIST_PACKAGES) systemd util-linux
	$(GO_TEST) -tags=dist -timeout=20m $(TEST_FLAGS) ./test/dist
