//go:build browsers

package leaks

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
)

// awaitWholeTree waits until the one leaked tree has every process but the test's.
func (h host) awaitWholeTree() (tree findings.Tree) {
	h.Helper()
	testkit.Eventually(h, "a tree with every process", func() bool {
		tree = h.awaitVerdict(lenient(), findings.Leaked)
		return tree.Processes == len(h.otherProcesses())
	})
	return tree
}

func (h host) chromium(flags ...string) int {
	return h.detach(slices.Concat([]string{testkit.Chromium(h)}, testkit.OfflineFlags(0), flags)...)
}

// activePort waits until the browser with this profile has a DevTools port, and returns it.
func (h host) activePort(profile string) (port string) {
	h.Helper()
	testkit.Eventually(h, "DevToolsActivePort", func() bool {
		content, _ := os.ReadFile(profile + "/DevToolsActivePort")
		port, _, _ = strings.Cut(string(content), "\n")
		return port != ""
	})
	return port
}

// As a plain user the browser is sandboxed: its zygote and its renderers are
// each the init of a PID namespace, and root removes a profile that is not its own.
func TestRealPuppeteer(t *testing.T) {
	isolate(t, func(h host) {
		harness := h.startHarness(testkit.PlainUser, "harness.js", "puppeteer", testkit.Chromium(h))
		if trees := h.scan(lenient()); len(trees) > 0 {
			h.Fatalf("a browser whose harness lives has no orphan, got %s", dump(trees))
		}
		listing, _ := h.brood(0, "ps")
		h.contains(listing, "1 browser tree", "node harness.js", "(Puppeteer)",
			"crashpad", "renderer", "NetworkService", " private + ")
		if output, _ := h.brood(testkit.OtherUser, "leaks"); !strings.HasPrefix(output, "No orphaned") {
			h.Errorf("to another user, a healthy browser's crashpad handlers look orphaned")
		}

		h.kill(harness)
		tree := h.awaitWholeTree()
		if countRole(tree, "crashpad") != 2 || countRole(tree, "browser") != 1 || tree.Harness != "Puppeteer" {
			h.Errorf("want Puppeteer's browser with both handlers, got %s", dump(tree))
		}
		output, _ := h.brood(testkit.PlainUser, "leaks")
		h.contains(output, "1 leaked", "age:", " private + ")
		if strings.Contains(output, "unreadable") {
			h.Error("a user cannot judge their own browser")
		}
		output, _ = h.brood(testkit.OtherUser, "leaks")
		h.contains(output, "unreadable:", "(RSS and swap)")
		output, _ = h.broodWith(testkit.OtherUser, []uintptr{unix.CAP_SYS_PTRACE, unix.CAP_DAC_READ_SEARCH}, "leaks")
		h.contains(output, "nobody drives")
		if strings.Contains(output, "unreadable") {
			h.Error("the agent's capabilities do not suffice to judge")
		}
		h.expectRemoved(h.reapAll(lenient()))
	})
}

func TestRealChromeDriver(t *testing.T) {
	isolate(t, func(h host) {
		testkit.NeedProgram(h, "chromedriver")
		harness := h.startHarness(0, "webdriver.js", "9515", testkit.Chromium(h), "--headless")
		h.kill(harness)
		// The dead client's connection is in TIME_WAIT.
		tree := h.awaitVerdict(lenient(), findings.Leaked, findings.Busy)
		if countRole(tree, "driver") != 1 || tree.Name != "chromedriver" ||
			countRole(tree, "crashpad") != 2 || tree.Harness != "ChromeDriver" {
			h.Errorf("want the driver, its browser and both handlers, got %s", dump(tree))
		}
		h.reapNothing(lenient())

		client := h.dial("127.0.0.1:9515")
		h.awaitVerdict(lenient(), findings.InUse, findings.Busy)
		h.brood(0, "leaks")
		h.must(client.SetLinger(0))
		h.must(client.Close())

		h.expireTimeWait(9515)
		h.awaitWholeTree()
		h.expectRemoved(h.reapAll(lenient()))
	})
}

func TestRealChromeDriverOverAPipe(t *testing.T) {
	isolate(t, func(h host) {
		testkit.NeedProgram(h, "chromedriver")
		h.kill(h.startHarness(0, "webdriver.js", "9515", testkit.Chromium(h), "--headless", "--remote-debugging-pipe"))
		h.contains(dump(h.awaitVerdict(lenient(), findings.Leaked, findings.Busy).Members), "--remote-debugging-pipe")
	})
}

func TestRealPlaywright(t *testing.T) {
	isolate(t, func(h host) {
		harness := h.startHarness(0, "harness.js", "playwright", testkit.HeadlessShell(h))
		trees := h.browsers()
		if len(trees) != 1 {
			h.Fatalf("a wrapper must not count as a second browser, got %s", dump(trees))
		}
		tree := trees[0]

		// If a launcher between the two had ended, the browser would be an orphan, but the harness
		// would still hold its pipe.
		opts := lenient()
		launcher := &agentapi.Creator{Name: "launcher", Ended: true}
		opts.Lineage = fixedLineage(agentapi.Origin{ID: tree.Root(), Creator: launcher})
		h.contains(h.awaitVerdict(opts, findings.InUse).Reason, "harness.js", "DevTools pipe")

		for _, m := range tree.Members {
			if m.Role != nil && *m.Role == "browser" {
				h.must(syscall.Kill(m.PID, syscall.SIGSTOP))
			}
		}
		h.kill(harness)
		if tree := h.awaitWholeTree(); tree.Harness != "Playwright" {
			h.Errorf("want Playwright's profile, got %s", dump(tree))
		}
		h.expectRemoved(h.reapAll(lenient()))
	})
}

func TestRealCrashpadOutlivesItsBrowser(t *testing.T) {
	isolate(t, func(h host) {
		root := h.chromium("--headless", "--remote-debugging-port=0", "--user-data-dir="+temp+"/p", "about:blank")
		h.activePort(temp + "/p")
		var handlers []int
		for _, m := range h.awaitTree(root, 5).Members {
			if *m.Role == "crashpad" {
				handlers = append(handlers, m.PID)
				h.must(syscall.Kill(m.PID, syscall.SIGSTOP))
			}
		}
		h.must(syscall.Kill(root, syscall.SIGKILL))
		testkit.Eventually(h, "only the handlers to be left", func() bool { return len(h.otherProcesses()) == len(handlers) })

		trees := h.scan(lenient())
		h.brood(0, "leaks")
		for _, tree := range trees {
			if !slices.Contains(handlers, tree.RootPID) || tree.Processes != 1 || !tree.Endable() {
				h.Errorf("want a handler as a leaked tree of its own, got %s", dump(tree))
			}
		}
		if len(trees) != 2 {
			h.Fatalf("want both handlers, got %s", dump(trees))
		}
		h.reap(lenient())
		testkit.Eventually(h, "the handlers to end", func() bool { return len(h.otherProcesses()) == 0 })
	})
}

func TestRealDetachedBrowser(t *testing.T) {
	isolate(t, func(h host) {
		profile := temp + "/My Test Profile"
		root := h.chromium("--headless", "--remote-debugging-port=0", "--user-data-dir="+profile, "about:blank")
		client := h.dial("127.0.0.1:" + h.activePort(profile))
		h.awaitVerdict(lenient(), findings.InUse)
		h.reapNothing(lenient())

		h.must(client.Close())
		young := lenient()
		young.Uptime = nil
		h.awaitVerdict(young, findings.Leaked, findings.Age)
		h.reapNothing(young)

		// --keep with a browser's name keeps neither the browser nor its helpers.
		opts := lenient()
		opts.Keep = []string{"chromium", "chrome"}
		h.must(os.Symlink(h.mkdir(temp+"/precious"), profile+"/link"))
		h.write(temp+"/precious/file", "")
		result := h.reapAll(opts)
		h.expectRemoved(result)
		if result.RootPID != root || *result.Profile != profile || !exists(temp+"/precious/file") {
			h.Errorf("want %s removed and not what its link points to, got %s", profile, dump(result))
		}
	})
}

// Two browsers run, and only one is an orphan. Each keeps its own handlers.
func TestRealLiveBrowserKeepsItsHandlers(t *testing.T) {
	isolate(t, func(h host) {
		h.startHarness(0, "harness.js", "puppeteer", testkit.Chromium(h))
		h.chromium("--headless", "--remote-debugging-port=0", "--user-data-dir="+temp+"/p", "about:blank")
		h.activePort(temp + "/p")
		h.awaitVerdict(lenient(), findings.Leaked)
		h.reap(lenient())
		trees := h.browsers()
		if len(trees) != 1 || trees[0].Orphaned || countRole(trees[0], "crashpad") != 2 {
			h.Errorf("want the live browser with both handlers, got %s", dump(trees))
		}
	})
}

func TestRealHeadedBrowserWithHomeProfile(t *testing.T) {
	isolate(t, func(h host) {
		browser := testkit.Chromium(h)
		h.must(syscall.Mount("tmpfs", "/home", "tmpfs", 0, ""))
		h.startDisplay()
		command := []string{"env", "HOME=" + h.mkdir("/home/ada"), browser, "about:blank"}
		root := h.detach(append(command, testkit.OfflineFlags(0)...)...)
		h.awaitTree(root, 7)
		if tree := h.onlyTree(lenient()); tree.Verdict != findings.Desktop || countRole(tree, "crashpad") != 2 {
			h.Errorf("want a desktop browser with its handlers, got %s", dump(tree))
		}
		h.reapNothing(lenient())
	})
}

// expectCleanUpAfter runs a job whose harness is killed, and expects no process or profile to remain.
func (j job) expectCleanUpAfter(tool, browser string) {
	j.Helper()
	j.needNodeModules()
	j.must(syscall.Mkfifo(temp+"/ready", 0o666))
	j.must(os.Chmod(temp+"/ready", 0o666))
	script := fmt.Sprintf("%s %s/harness.js %s %s '%s' >ready & read line <ready; %s; kill -9 $!",
		paths.node, paths.testdata, tool, browser, strings.Join(testkit.OfflineFlags(j.uid), "' '"), untilPolled)
	result := j.run(script, "--kill-leaks", "--remove-profiles", checkpoints)
	j.expectRunning()
	if len(result.Profiles) != 1 || !result.Profiles[0].Removed || exists(result.Profiles[0].Path) {
		j.Errorf("want the profile removed, got %s", dump(result.Profiles))
	}
}

func TestRealJobCleansUpAfterPuppeteer(t *testing.T) {
	underBothSources(t, func(j job) { j.expectCleanUpAfter("puppeteer", testkit.Chromium(j)) })
}

// Playwright's browser ends by itself with its pipe, and leaves only its profile.
func TestRealJobCleansUpAfterPlaywright(t *testing.T) {
	underBothSources(t, func(j job) { j.expectCleanUpAfter("playwright", testkit.HeadlessShell(j)) })
}
