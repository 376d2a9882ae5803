# More flags for brood, as in: make demo DEMO_FLAGS='--html report.html'
DEMO_FLAGS ?=

.PHONY: demo demo-program browser
demo: build demo-program browser ## run brood on a small real Chromium job
	bin/brood run $(strip $(DEMO_FLAGS) --) bin/demo -brood bin/brood

demo-program:
	go build -o bin/demo ./demo

# A browser that is there already, from any source, will do.
browser: demo-program
	@[ -n "$$CHROME" ] || bin/demo -find >/dev/null 2>&1 || $(INSTALL_PACKAGES) chromium chromium-sandbox
