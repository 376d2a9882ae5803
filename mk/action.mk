ACTIONLINT := .cache/tools/actionlint-v1.7.12

# actionlint reads action.yml through the workflow that uses it.
.PHONY: lint-action
lint: lint-action
lint-action: $(ACTIONLINT) node-modules
	@$(INSTALL_PACKAGES) $(LINT_PACKAGES)
	.cache/node/node_modules/.bin/tsc -p deploy/action
	$(ACTIONLINT) .github/workflows/*.yml

.cache/tools/actionlint-%:
	scripts/install-go-tool github.com/rhysd/actionlint/cmd/actionlint@$* $@ actionlint

ACT := .cache/tools/act-v0.2.87/act

.PHONY: test-act act
ifeq ($(FAIL_ON_SKIP),true)
test-act: gotestsum
endif

test-act: build act ## run the GitHub Action and the GitHub recipes under act; needs root
	@$(INSTALL_PACKAGES) $(NODE_PACKAGES)
	PATH="$(CURDIR)/$(dir $(ACT)):$$PATH" $(BUILT) $(GO_TEST) -tags=act -run='^TestUnderAct$$' $(TEST_FLAGS) ./test/action

act: $(ACT)

.cache/tools/act-%/act:
	scripts/install-go-tool github.com/nektos/act@$* $@ act
