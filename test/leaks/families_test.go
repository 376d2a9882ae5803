//go:build browsers

package leaks

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
)

// A rig is a real browser with a way to drive it. `make test-browsers` runs the
// tests that need one, whose names begin with TestReal.
type rig struct {
	// tool is the first argument of testdata/drive.js.
	tool, family, program string
	// harness is the tool that the profile is named after, and empty if there is no profile.
	harness string
	// roles must each be there once a page is open.
	roles []string
}

var (
	chromiumRig = rig{"chromium", "chromium", "chromium", "Puppeteer", []string{"browser", "zygote", "renderer", "utility", "crashpad"}}
	firefoxRig  = rig{"firefox", "firefox", "firefox-esr", "Puppeteer", []string{"browser", "zygote", "renderer", "extension", "utility", "crashpad"}}
	geckoRig    = rig{"geckodriver", "firefox", "firefox-esr", "geckodriver", append([]string{"driver"}, firefoxRig.roles...)}
	webKitRig   = rig{"WebKitWebDriver", "webkit", "WebKitWebDriver", "", []string{"driver", "browser", "renderer", "utility"}}

	oneOfEachFamily = []rig{firefoxRig, webKitRig, chromiumRig}
)

// withRigs runs body for each rig, in namespaces of its own.
func withRigs(t *testing.T, rigs []rig, body func(host, rig)) {
	t.Parallel()
	for _, r := range rigs {
		t.Run(r.tool, func(t *testing.T) {
			isolate(t, func(h host) {
				h.needNode()
				if h.leaveDesktop(); r.family == "webkit" {
					h.display()
				}
				if slices.Contains(r.roles, "driver") {
					testkit.NeedProgram(h, r.tool)
				}
				body(h, r)
			})
		})
	}
}

// leaveDesktop keeps browsers from the session of whoever runs the tests, and from dumping core.
func (h host) leaveDesktop() {
	for name, value := range map[string]string{
		"DBUS_SESSION_BUS_ADDRESS": "disabled:", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:", "DISPLAY": "", "WAYLAND_DISPLAY": "",
		"HOME": temp, "TMPDIR": temp, "XDG_RUNTIME_DIR": temp, "NODE_PATH": paths["modules"],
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

func (r rig) arguments(h host) []string { return []string{r.tool, testkit.NeedProgram(h, r.program)} }

// running returns what `brood ps` lists.
func (h host) running() []findings.Tree {
	h.Helper()
	found, err := leak.Browsers(h.Context(), lenient())
	h.must(err)
	return found.Trees
}

// awaitRoles waits until the only browser has a process of each role.
func (h host) awaitRoles(roles ...string) (tree findings.Tree) {
	h.Helper()
	testkit.Eventually(h, "one browser with the roles "+strings.Join(roles, ", "), func() bool {
		trees := h.running()
		if len(trees) != 1 {
			return false
		}
		tree = trees[0]
		return !slices.ContainsFunc(roles, func(role string) bool { return count(tree, role) == 0 })
	})
	return tree
}
