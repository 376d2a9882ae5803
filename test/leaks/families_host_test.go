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
	withRigs(t, append([]rig{geckoRig}, oneOfEachFamily...), func(h host, r rig) {
		bystanders := len(h.others()) + 1 // with the harness that lives on
		h.harness(0, "drive.js", r.arguments(h)...)
		driven := h.awaitRoles(r.roles...)
		h.kill(h.harness(0, "drive.js", r.arguments(h)...))

		client := h.dial("127.0.0.1:" + h.read(temp+"/port"))
		h.expect(lenient(), findings.InUse)
		h.reapNothing(lenient())
		h.must(client.SetLinger(0))
		h.must(client.Close())

		var leaked findings.Tree
		testkit.Eventually(h, "every process to be in one of two trees", func() bool {
			leaked = h.expect(lenient(), findings.Leaked)
			trees := h.running()
			return len(trees) == 2 && trees[0].Processes+trees[1].Processes+bystanders == len(h.others()) &&
				slices.ContainsFunc(trees, func(t findings.Tree) bool { return t.Root() == leaked.Root() && t.Processes == leaked.Processes })
		})
		if leaked.Harness != r.harness || leaked.Members[0].Family != r.family || count(leaked, "crashpad") != count(driven, "crashpad") {
			h.Errorf("want a browser of %q with its own crash handlers, got %s", r.harness, dump(leaked))
		}
		h.brood(0, "ps")

		results := h.reap(lenient())
		if len(results) != 1 || results[0].Outcome != report.Ended {
			h.Fatalf("want one tree ended, got %s", dump(results))
		}
		if r.harness != "" && exists(*leaked.Profile) { // geckodriver removes its own as it ends.
			h.Errorf("want the profile gone, got %s", dump(results[0].Removals))
		}
		if after := h.awaitRoles(r.roles...); after.Root() != driven.Root() || r.harness != "" && !exists(*driven.Profile) {
			h.Errorf("the driven browser did not stay as it was: %s", dump(after))
		}
	})
}

func TestRealDesktopBrowsers(t *testing.T) {
	withRigs(t, []rig{firefoxRig, webKitRig}, func(h host, r rig) {
		var argv []string
		if h.must(syscall.Mount("tmpfs", "/home", "tmpfs", 0, "")); r.family == "firefox" {
			h.display()
			argv = []string{r.program, "--marionette", "--remote-debugging-port=0", "--profile", h.mkdir("/home/ada/.mozilla/firefox/default")}
		} else {
			argv = []string{h.miniBrowser()}
		}
		h.detach(slices.Concat([]string{"env", "HOME=" + h.mkdir("/home/ada")}, argv, []string{"about:blank"})...)
		h.awaitRoles("browser", "renderer")
		if tree := h.only(lenient()); tree.Verdict != findings.Desktop || tree.Members[0].Family != r.family {
			h.Errorf("want a desktop browser, got %s", dump(tree))
		}
		h.reapNothing(lenient())
	})
}

// Debian's Firefox has no Juggler, but it takes Playwright's command line and keeps the pipe open.
func TestRealFirefoxWithPlaywrightsPipe(t *testing.T) {
	withRigs(t, []rig{firefoxRig}, func(h host, r rig) {
		commands, client, err := os.Pipe()
		h.must(err)
		launcher := h.command("sh", "-c", `"$@" &`, "sh", testkit.NeedProgram(h, r.program),
			"-no-remote", "-headless", "-profile", h.mkdir(temp+"/playwright_firefoxdev_profile-x"), "-juggler-pipe", "about:blank")
		launcher.ExtraFiles = []*os.File{commands}
		h.must(launcher.Run())
		h.must(commands.Close())
		h.awaitRoles(r.roles...)
		h.contains(h.expect(lenient(), findings.InUse).Reason, "remote control pipe")

		h.must(client.Close())
		h.contains(h.expect(lenient(), findings.Leaked).Harness, "Playwright")
		h.expectRemoved(h.reapAll(lenient()))
	})
}

// The sandbox puts two bubblewraps above each web process, and one is the init of a PID namespace.
// That must neither split the tree nor block it.
func TestRealSandboxedWebKit(t *testing.T) {
	withRigs(t, []rig{webKitRig}, func(h host, _ rig) {
		home := testkit.TempDir(h) // The sandbox has a /var/tmp of its own.
		h.detach("env", "-u", "WAYLAND_DISPLAY", "-u", "TMPDIR", "-u", "XDG_CONFIG_HOME", "WEBKIT_FORCE_SANDBOX=1", "HOME="+home, "XDG_RUNTIME_DIR="+home, h.miniBrowser(), "about:blank")
		h.contains(dump(h.awaitRoles("browser", "renderer").Members), "bwrap")
		for _, m := range h.expect(lenient(), findings.Desktop).Members {
			_ = syscall.Kill(m.PID, syscall.SIGKILL) // It may have ended with its parent.
		}
		testkit.Eventually(h, "only the display to be left", func() bool { return len(h.others()) == 1 })
	})
}

func (h host) miniBrowser() string {
	found, _ := filepath.Glob("/usr/lib/*/webkit2gtk-*/MiniBrowser")
	testkit.Need(h, len(found) > 0, "WebKitGTK's MiniBrowser")
	return found[0]
}
