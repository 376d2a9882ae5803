# More flags for brood, as in: make demo DEMO_FLAGS='--html report.html'
DEMO_FLAGS ?=
# With DEMO_WORKERS=1, no test of demo-starved is starved.
DEMO_WORKERS ?= 4
DEMO_PROJECT = bin/demo-starved
FIRST_CPU = $$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)

.PHONY: demo demo-starved demo-program browser
demo: build demo-program browser ## run brood on a small real Chromium job
	bin/brood run $(strip $(DEMO_FLAGS) --) bin/demo -brood bin/brood

demo-starved: build demo-program browser node-modules ## run real Playwright tests with too many workers for one CPU
	@rm -rf $(DEMO_PROJECT) && cp -r demo/playwright $(DEMO_PROJECT)
	@ln -s $(CURDIR)/.cache/node/node_modules $(DEMO_PROJECT)/node_modules
	@bin/demo -find >$(DEMO_PROJECT)/launch-options.json
	@cd $(DEMO_PROJECT) && ../brood init playwright >/dev/null
	taskset -c $(FIRST_CPU) bin/brood run $(strip $(DEMO_FLAGS) --) \
		$(DEMO_PROJECT)/node_modules/.bin/playwright test -c $(DEMO_PROJECT) --workers $(DEMO_WORKERS)

demo-program:
	go build -o bin/demo ./demo

# A browser that is there already, from any source, will do.
browser: demo-program
	@[ -n "$$CHROME" ] || bin/demo -find >/dev/null 2>&1 || $(INSTALL_PACKAGES) chromium chromium-sandbox
