//go:build browsers

package leaks

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
)

func TestRealLeakBesideADrivenBrowser(t *testing.T) {
	withBrowsers(t, append([]browserSetup{geckoSetup}, oneOfEachFamily...), func(h host, s browserSetup) {
		bystanders := len(h.otherProcesses()) + 1 // This includes the harness that stays alive.
		h.startHarness(0, "drive.js", s.arguments(h)...)
		driven := h.awaitRoles(s.roles...)
		h.kill(h.startHarness(0, "drive.js", s.arguments(h)...))

		client := h.dial("127.0.0.1:" + h.read(temp+"/port"))
		h.awaitVerdict(lenient(), findings.InUse)
		h.reapNothing(lenient())
		h.must(client.SetLinger(0))
		h.must(client.Close())

		var leaked findings.Tree
		testkit.Eventually(h, "every process to be in one of two trees", func() bool {
			leaked = h.awaitVerdict(lenient(), findings.Leaked)
			trees := h.browsers()
			isLeak := func(t findings.Tree) bool { return t.Root() == leaked.Root() && t.Processes == leaked.Processes }
			return len(trees) == 2 && trees[0].Processes+trees[1].Processes+bystanders == len(h.otherProcesses()) &&
				slices.ContainsFunc(trees, isLeak)
		})
		if leaked.Harness != s.harness || leaked.Members[0].Family != s.family ||
			countRole(leaked, "crashpad") != countRole(driven, "crashpad") {
			h.Errorf("want a browser of %q with its own crash handlers, got %s", s.harness, dump(leaked))
		}
		h.brood(0, "ps")

		results := h.reap(lenient())
		if len(results) != 1 || results[0].Outcome != report.Ended {
			h.Fatalf("want one tree ended, got %s", dump(results))
		}
		if s.harness != "" && exists(*leaked.Profile) { // geckodriver removes its own as it ends.
			h.Errorf("want the profile gone, got %s", dump(results[0].Removals))
		}
		after := h.awaitRoles(s.roles...)
		if after.Root() != driven.Root() || s.harness != "" && !exists(*driven.Profile) {
			h.Errorf("the driven browser did not stay as it was: %s", dump(after))
		}
	})
}

func TestRealDesktopBrowsers(t *testing.T) {
	withBrowsers(t, []browserSetup{firefoxSetup, webKitSetup}, func(h host, s browserSetup) {
		var argv []string
		h.must(syscall.Mount("tmpfs", "/home", "tmpfs", 0, ""))
		if s.family == "firefox" {
			h.startDisplay()
			profile := h.mkdir("/home/ada/.mozilla/firefox/default")
			argv = []string{s.program, "--marionette", "--remote-debugging-port=0", "--profile", profile}
		} else {
			argv = []string{h.miniBrowser()}
		}
		h.detach(slices.Concat([]string{"env", "HOME=" + h.mkdir("/home/ada")}, argv, []string{"about:blank"})...)
		h.awaitRoles("browser", "renderer")
		if tree := h.onlyTree(lenient()); tree.Verdict != findings.Desktop || tree.Members[0].Family != s.family {
			h.Errorf("want a desktop browser, got %s", dump(tree))
		}
		h.reapNothing(lenient())
	})
}

// Debian's Firefox has no Juggler, but it takes Playwright's command line and keeps the pipe open.
func TestRealFirefoxWithPlaywrightsPipe(t *testing.T) {
	withBrowsers(t, []browserSetup{firefoxSetup}, func(h host, s browserSetup) {
		commands, client, err := os.Pipe()
		h.must(err)
		profile := h.mkdir(temp + "/playwright_firefoxdev_profile-x")
		launcher := h.command("sh", "-c", `"$@" &`, "sh", testkit.NeedProgram(h, s.program),
			"-no-remote", "-headless", "-profile", profile, "-juggler-pipe", "about:blank")
		launcher.ExtraFiles = []*os.File{commands}
		h.must(launcher.Run())
		h.must(commands.Close())
		h.awaitRoles(s.roles...)
		h.contains(h.awaitVerdict(lenient(), findings.InUse).Reason, "remote control pipe")

		h.must(client.Close())
		h.contains(h.awaitVerdict(lenient(), findings.Leaked).Harness, "Playwright")
		h.expectRemoved(h.reapAll(lenient()))
	})
}

// The sandbox puts two bwrap processes above each web process, and one is the init of a PID namespace.
// That must neither split the tree nor keep it from being ended.
func TestRealSandboxedWebKit(t *testing.T) {
	withBrowsers(t, []browserSetup{webKitSetup}, func(h host, _ browserSetup) {
		home := testkit.TempDir(h) // The sandbox has a /var/tmp of its own.
		h.detach("env", "-u", "WAYLAND_DISPLAY", "-u", "TMPDIR", "-u", "XDG_CONFIG_HOME",
			"WEBKIT_FORCE_SANDBOX=1", "HOME="+home, "XDG_RUNTIME_DIR="+home, h.miniBrowser(), "about:blank")
		h.contains(dump(h.awaitRoles("browser", "renderer").Members), "bwrap")
		for _, m := range h.awaitVerdict(lenient(), findings.Desktop).Members {
			_ = syscall.Kill(m.PID, syscall.SIGKILL) // It may have ended with its parent.
		}
		testkit.Eventually(h, "only the display to be left", func() bool { return len(h.otherProcesses()) == 1 })
	})
}

func (h host) miniBrowser() string {
	found, _ := filepath.Glob("/usr/lib/*/webkit2gtk-*/MiniBrowser")
	testkit.Need(h, len(found) > 0, "WebKitGTK's MiniBrowser")
	return found[0]
}
