//go:build browsers

package leaks

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
)

// A browserSetup is a real browser and a tool that drives it. `make test-browsers` runs
// the tests that need one, whose names begin with TestReal.
type browserSetup struct {
	// tool is the first argument of testdata/drive.js.
	tool, family, program string
	// harness is the tool that the profile is named after. It is empty if there is no profile.
	harness string
	// roles are those that some process must have once a page is open.
	roles []string
}

var (
	chromiumSetup = browserSetup{
		tool: "chromium", family: "chromium", program: "chromium", harness: "Puppeteer",
		roles: []string{"browser", "zygote", "renderer", "utility", "crashpad"},
	}
	firefoxSetup = browserSetup{
		tool: "firefox", family: "firefox", program: "firefox-esr", harness: "Puppeteer",
		roles: []string{"browser", "zygote", "renderer", "extension", "utility", "crashpad"},
	}
	geckoSetup = browserSetup{
		tool: "geckodriver", family: "firefox", program: "firefox-esr", harness: "geckodriver",
		roles: append([]string{"driver"}, firefoxSetup.roles...),
	}
	webKitSetup = browserSetup{
		tool: "WebKitWebDriver", family: "webkit", program: "WebKitWebDriver",
		roles: []string{"driver", "browser", "renderer", "utility"},
	}

	oneOfEachFamily = []browserSetup{firefoxSetup, webKitSetup, chromiumSetup}
)

// withBrowsers runs body for each setup, in namespaces of its own.
func withBrowsers(t *testing.T, setups []browserSetup, body func(host, browserSetup)) {
	t.Parallel()
	for _, s := range setups {
		t.Run(s.tool, func(t *testing.T) {
			isolate(t, func(h host) {
				h.needNodeModules()
				h.isolateDesktop()
				if s.family == "webkit" {
					h.startDisplay()
				}
				if slices.Contains(s.roles, "driver") {
					testkit.NeedProgram(h, s.tool)
				}
				body(h, s)
			})
		})
	}
}

// isolateDesktop keeps browsers away from the user's desktop session, and turns core dumps off.
func (h host) isolateDesktop() {
	for name, value := range map[string]string{
		"DBUS_SESSION_BUS_ADDRESS": "disabled:", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
		"DISPLAY": "", "WAYLAND_DISPLAY": "",
		"HOME": temp, "TMPDIR": temp, "XDG_RUNTIME_DIR": temp, "NODE_PATH": paths.modules,
	} {
		h.must(os.Setenv(name, value))
	}
	h.must(syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}))
}

func (h host) read(path string) string {
	h.Helper()
	content, err := os.ReadFile(path)
	h.must(err)
	return string(content)
}

func (s browserSetup) arguments(h host) []string {
	return []string{s.tool, testkit.NeedProgram(h, s.program)}
}

// awaitRoles waits until the only browser has a process of each role.
func (h host) awaitRoles(roles ...string) (tree findings.Tree) {
	h.Helper()
	testkit.Eventually(h, "one browser with the roles "+strings.Join(roles, ", "), func() bool {
		trees := h.browsers()
		if len(trees) != 1 {
			return false
		}
		tree = trees[0]
		return !slices.ContainsFunc(roles, func(role string) bool { return countRole(tree, role) == 0 })
	})
	return tree
}
