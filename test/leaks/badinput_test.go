package leaks

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// reusePID ends a tree, and starts a similar browser that gets the PID of its root.
func (h host) reusePID(tree findings.Tree) process.ID {
	h.Helper()
	for _, m := range tree.Members {
		h.must(syscall.Kill(m.PID, syscall.SIGKILL))
	}
	testkit.Eventually(h, "the PID to be free", func() bool { return !exists(fmt.Sprint("/proc/", tree.RootPID)) })
	time.Sleep(20 * time.Millisecond) // Start times are in ticks of 10 ms, and these two must differ.
	var pid int
	testkit.Eventually(h, "the PID to be used again", func() bool {
		// ns_last_pid belongs to the test's own PID namespace.
		script := fmt.Sprintf("echo %d >/proc/sys/kernel/ns_last_pid; %s --headless >/dev/null 2>&1 & echo $!",
			tree.RootPID-1, h.fake("fake"))
		output, err := h.command("sh", "-c", script).Output()
		h.must(err)
		_, err = fmt.Sscan(string(output), &pid)
		h.must(err)
		return pid == tree.RootPID
	})
	return h.awaitTree(pid, 2).Root()
}

func TestPIDReusedBeforeTheRescan(t *testing.T) {
	isolate(t, func(h host) {
		tree := h.orphanBrowser(2, "--headless", port)
		var newRoot process.ID
		results := h.reap(beforeRescan(func() { newRoot = h.reusePID(tree) }))
		if results[0].Outcome != report.Spared || !strings.Contains(results[0].OutcomeReason, "had ended") {
			h.Errorf("got %s", dump(results))
		}
		h.expectUntouched(newRoot)
	})
}

func TestPIDReusedBeforeTheSignal(t *testing.T) {
	isolate(t, func(h host) {
		tree := h.orphanBrowser(2, "--headless", port)
		newRoot := h.reusePID(tree)
		reap.Kill(h.Context(), leak.Selection{Targets: []leak.Target{{ID: tree.Root()}}}, nil)
		h.expectUntouched(newRoot)
		if len(h.otherProcesses()) != 2 {
			h.Errorf("the new process's child was ended: %+v", h.otherProcesses())
		}
	})
}

func TestInitAndBroodAreNeverSignalled(t *testing.T) {
	isolate(t, func(h host) {
		var selection leak.Selection
		for _, pid := range []int{1, os.Getpid()} {
			stat, err := procfs.Default().Stat(pid)
			h.must(err)
			selection.Targets = append(selection.Targets, leak.Target{ID: process.IDFromStat(stat)})
		}
		child := h.orphanBrowser(2, "--headless")
		result := reap.Kill(h.Context(), selection, nil)[""]
		if len(result.Survivors) != 2 || !strings.Contains(result.Explain(), "never signals") {
			h.Errorf("got %s", dump(result))
		}
		h.expectUntouched(child.Root())
	})
}

func TestProcessesThatComeAndGo(t *testing.T) {
	isolate(t, func(h host) {
		churn := "i=0; while [ $((i+=1)) -lt 5000 ]; do /bin/true; done"
		h.orphanBrowser(2, "--headless", port, "--helper="+churn)
		for range 200 {
			if tree := h.onlyTree(lenient()); !tree.Endable() {
				h.Fatalf("a member that vanishes must not block the tree, got %s", dump(tree.Judgement))
			}
		}
		h.reapAll(lenient())
	})
}

func TestUnreadableEntry(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"status", "stat", "cgroup"} {
		t.Run(file, func(t *testing.T) {
			isolate(t, func(h host) {
				tree := h.orphanBrowser(3, "--headless", port, "--children=2")
				pid := tree.RootPID
				if strings.HasPrefix(file, "stat") {
					pid = tree.Members[1].PID
				}
				h.mountOver(fmt.Sprintf("/proc/%d/%s", pid, file), "nonsense\n")
				h.contains(h.awaitVerdict(lenient(), findings.Leaked, findings.Unreadable).Why[findings.Unreadable], file)
				h.reapNothing(lenient())
			})
		})
	}
}

func TestBadActivePortFile(t *testing.T) {
	isolate(t, func(h host) {
		file := h.mkdir(temp+"/p") + "/DevToolsActivePort"
		h.orphanBrowser(2, "--headless", "--remote-debugging-port=0", "--user-data-dir="+temp+"/p")
		for why, create := range map[string]func(){
			"not a regular file": func() { h.must(syscall.Mkfifo(file, 0o600)) },
			"a regular":          func() { h.must(os.Symlink("/dev/zero", file)) },
			"too large":          func() { h.must(os.Truncate(h.write(file, "9222\n"), 1<<40)) },
			"empty":              func() { h.write(file, "") },
			"start with a port":  func() { h.write(file, "65536\n") },
		} {
			create()
			tree := h.awaitVerdict(lenient(), findings.Leaked, findings.Unreadable)
			h.contains(tree.Why[findings.Unreadable], "DevToolsActivePort", why)
			h.reapNothing(lenient())
			h.must(os.Remove(file))
		}
	})
}

// Each case prepares a profile, and returns the flags that name it and a path
// that must be there afterwards.
func TestProfileStays(t *testing.T) {
	t.Parallel()
	const p = temp + "/p"
	dir := func(path string) []string { return []string{"--user-data-dir=" + path} }
	for name, c := range map[string]struct {
		prepare func(host) (flags []string, stays string)
		why     string
	}{
		"temp_root": {func(host) ([]string, string) { return dir(temp + "/"), temp + "/fake" }, "temp root itself"},
		"dots":      {func(h host) ([]string, string) { return dir(h.mkdir(p) + "/.."), p }, "temp root itself"},
		"outside": {func(h host) ([]string, string) {
			h.must(syscall.Mount("tmpfs", "/home", "tmpfs", 0, ""))
			return dir(h.mkdir("/home/p")), "/home/p"
		}, "not below a temp root"},
		"link": {func(h host) ([]string, string) {
			h.must(os.Symlink(h.mkdir(temp+"/real"), p))
			return dir(p), h.write(p+"/file", "")
		}, "is a link"},
		"behind_link": {func(h host) ([]string, string) {
			h.must(os.Symlink(h.mkdir(temp+"/real"), p))
			return dir(h.mkdir(p + "/q")), p + "/q"
		}, "lies behind one"},
		"mount_inside": {func(h host) ([]string, string) {
			h.must(syscall.Mount(h.mkdir(temp+"/real"), h.mkdir(p+"/sub/mounted"), "", syscall.MS_BIND, ""))
			return dir(p), h.write(p+"/file", "")
		}, "mount point sub/mounted"},
		"mount_point": {func(h host) ([]string, string) {
			h.must(syscall.Mount("tmpfs", h.mkdir(p), "tmpfs", 0, ""))
			return dir(p), h.write(p+"/file", "")
		}, "is a mount point"},
		"another_owner": {func(h host) ([]string, string) {
			h.must(os.Chown(h.mkdir(p), testkit.OtherUser, 0))
			return dir(p), p
		}, "belongs to user"},
		"working_directory": {func(h host) ([]string, string) {
			h.detach("env", "-C", h.mkdir(p+"/sub"), "sleep", "600")
			testkit.Eventually(h, "sleep", func() bool { return h.otherProcesses()[0].Name == "sleep" })
			return dir(p), p
		}, "uses it"},
		"shared": {func(h host) ([]string, string) {
			h.must(h.command(h.fake("fake"), "--user-data-dir="+h.mkdir(p)).Start())
			return dir(p), p
		}, "uses it"},
		"shared_through_a_link": {func(h host) ([]string, string) {
			h.must(os.Symlink(h.mkdir(p), temp+"/link"))
			h.must(h.command(h.fake("fake"), "--user-data-dir="+temp+"/link").Start())
			return dir(p), p
		}, "uses it"},
		"part_of_a_live_profile": {func(h host) ([]string, string) {
			h.must(h.command(h.fake("fake"), "--user-data-dir="+h.mkdir(p)).Start())
			return dir(h.mkdir(p + "/Default")), p + "/Default"
		}, "uses it"},
		"ambiguous_title": {func(h host) ([]string, string) {
			return []string{"--title", "--user-data-dir=" + h.mkdir(p), "--b"}, h.mkdir(p + " --b")
		}, "does not show where"},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t, func(h host) {
				flags, stays := c.prepare(h)
				h.awaitIdle(h.orphanBrowser(2, append([]string{"--headless", port}, flags...)...))
				results := h.reap(lenient())
				if len(results) != 1 || results[0].Outcome != report.Ended || len(results[0].Removals) != 1 || !exists(stays) {
					h.Fatalf("want the tree ended and %s there, got %s", stays, dump(results))
				}
				h.contains(results[0].Removals[0].Reason, c.why)
			})
		})
	}
}

func TestProfileInARewrittenTitle(t *testing.T) {
	isolate(t, func(h host) {
		decoy, profile := h.mkdir(temp+"/My"), h.mkdir(temp+"/My Own Profile")
		h.awaitIdle(h.orphanBrowser(2, "--headless", port, "--title", "--user-data-dir="+profile, "--no-sandbox",
			"http://localhost/?token=hunter2"))
		for _, args := range [][]string{{"ps"}, {"ps", "--json"}, {"leaks", "--json"}} {
			if output, _ := h.brood(0, args...); strings.Contains(output, "hunter2") || !strings.Contains(output, profile) {
				h.Errorf("want the profile and no URL from %v", args)
			}
		}
		h.expectRemoved(h.reapAll(lenient()))
		if exists(profile) || !exists(decoy) {
			h.Error("the wrong directory was removed")
		}
	})
}

func TestProfileOfAnotherMountNamespace(t *testing.T) {
	isolate(t, func(h host) {
		profile := h.mkdir(temp + "/p")
		h.awaitTree(h.detach("unshare", "--mount", h.fake("fake"), "--headless", port, "--user-data-dir="+profile), 2)
		h.contains(h.reapAll(lenient()).Removals[0].Reason, "another mount namespace")
	})
}

func TestProfileIsRemovedWithItsOwnersRights(t *testing.T) {
	isolate(t, func(h host) {
		profile := h.mkdir(temp + "/p")
		h.must(os.Chown(profile, testkit.PlainUser, testkit.PlainUser))
		ofRoot := h.write(h.mkdir(profile+"/roots")+"/file", "")
		h.awaitTree(h.detachAs(testkit.PlainUser, h.fake("fake"), "--headless", port, "--user-data-dir="+profile), 2)
		h.contains(h.reapAll(lenient()).Removals[0].Reason, "permission denied")
		if !exists(ofRoot) || os.Remove(ofRoot) != nil {
			h.Error("want root's file there, and the test still root")
		}
	})
}
