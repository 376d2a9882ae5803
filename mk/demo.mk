# A browser that is there already, from any source, will do.
DEMO_BROWSER = $(or $(CHROME),$(shell for name in chromium chromium-browser google-chrome google-chrome-stable; do command -v $$name || true; done))
DEMO_PACKAGES = $(if $(DEMO_BROWSER),,chromium chromium-sandbox)
# More flags for brood, as in: make demo DEMO_FLAGS='--html report.html'
DEMO_FLAGS ?=

.PHONY: demo
demo: build ## run brood on a small real Chromium job
	@$(INSTALL_PACKAGES) $(DEMO_PACKAGES)
	CGO_ENABLED=0 go build -trimpath -o bin/demo ./demo
	bin/brood run $(strip $(DEMO_FLAGS) --) bin/demo -brood bin/brood
