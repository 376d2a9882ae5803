ACTIONLINT := .cache/tools/actionlint-v1.7.12

# actionlint reads action.yml through the workflow that uses it.
.PHONY: lint-action
lint: lint-action
lint-action: $(ACTIONLINT)
	@$(INSTALL_PACKAGES) $(LINT_PACKAGES)
	$(ACTIONLINT) .github/workflows/*.yml

.cache/tools/actionlint-%:
	scripts/install-go-tool github.com/rhysd/actionlint/cmd/actionlint@$* $@ actionlint
