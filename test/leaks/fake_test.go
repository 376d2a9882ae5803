package leaks

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// port gives a fake browser a DevTools port. Without one, a browser that is still
// starting uses CPU, and would count as busy.
const port = "--remote-debugging-port=9222"

func TestTheFootprintSumsManySmallProcesses(t *testing.T) {
	isolate(t, func(h host) {
		h.awaitIdle(h.orphanBrowser(801, "--headless", port, "--children=800", "--mib=1"))
		opts := lenient()
		opts.MinFootprint = nil
		if tree := h.awaitVerdict(opts, findings.Leaked); tree.Processes != 801 || *tree.FootprintBytes < 700<<20 {
			h.Errorf("got %d processes of %d bytes", tree.Processes, *tree.FootprintBytes)
		}
		listing, _ := h.brood(0, "ps")
		h.contains(listing, "801 processes", "and 788 more")
		if result := h.reapAll(opts); result.Exited != 801 {
			h.Errorf("observed %d exits", result.Exited)
		}
	})
}

func TestForkingTreeLeavesNoSurvivor(t *testing.T) {
	isolate(t, func(h host) {
		h.orphanBrowser(4, "--headless", port, "--forking")
		if result := h.reapAll(lenient()); result.Killed < 20 {
			h.Errorf("only %d needed SIGKILL, so the tree did not keep forking", result.Killed)
		}
	})
}

func TestSIGTERMComesFirstAndReachesStoppedProcesses(t *testing.T) {
	isolate(t, func(h host) {
		tree := h.orphanBrowser(4, "--headless", port, "--children=3", "--log="+temp+"/log")
		h.awaitIdle(tree)
		h.must(syscall.Kill(tree.RootPID, syscall.SIGSTOP))
		result := h.reapAll(lenient())
		log, err := os.ReadFile(temp + "/log")
		h.must(err)
		if result.Killed != 0 || len(log) != 4*binary.Size(int32(0)) {
			h.Errorf("%d were killed, and %d bytes logged", result.Killed, len(log))
		}
	})
}

func TestRendererOutlivesItsBrowser(t *testing.T) {
	isolate(t, func(h host) {
		tree := h.orphanBrowser(2, "--headless", "--title")
		h.awaitIdle(tree)
		h.must(syscall.Kill(tree.RootPID, syscall.SIGKILL))
		h.awaitTree(tree.Members[1].PID, 1)
		h.contains(h.awaitVerdict(lenient(), findings.Leaked).Reason, "renderer")
		h.reapAll(lenient())
	})
}

func TestACrashHandlerBelongsToTheBrowserThatNamesIt(t *testing.T) {
	isolate(t, func(h host) {
		handler := h.detach(h.fake("chrome_crashpad_handler"), "--children=0", "--database=/home/ada/crashes")
		if tree := h.awaitTree(handler, 1); tree.Verdict != findings.Desktop {
			h.Errorf("a handler of unknown origin must count as a desktop browser's, got %s", dump(tree))
		}
		claim := fmt.Sprint("--crashpad-handler-pid=", handler)
		orphan := h.orphanBrowser(3, "--headless", port, claim)

		// A browser with an owner claims it too, and wins.
		h.must(h.command(h.fake("fake"), "--headless", claim).Start())
		testkit.Eventually(h, "the orphan to lose the handler", func() bool { return h.onlyTree(lenient()).Processes == 2 })
		h.reap(lenient())
		if orphan.Root().MayBeAlive() || syscall.Kill(handler, 0) != nil {
			h.Error("want the orphan ended, and the live browser's handler running")
		}
	})
}

func TestKeepSparesATreeOrAMember(t *testing.T) {
	isolate(t, func(h host) {
		daemon := h.fake("daemon") + " --children=0 --mib=64"
		script := h.fake("fake") + " --headless " + port + " --helper='exec " + daemon + "'; true"
		root := h.detach("sh", h.write(temp+"/service.sh", script))
		opts := lenient()
		testkit.Eventually(h, "the daemon to grow", func() bool {
			return testkit.AtLeast(h.awaitTree(root, 4).FootprintBytes, 64<<20)
		})

		opts.Keep = []string{"service.sh"}
		h.awaitVerdict(opts, findings.Leaked, findings.Exempt)
		h.reapNothing(opts)

		opts.Keep = []string{"daemon", "fake"}
		if tree := h.awaitVerdict(opts, findings.Leaked); tree.Processes != 3 || *tree.FootprintBytes > 64<<20 {
			h.Errorf("a kept member must not count for the footprint, got %s", dump(tree))
		}
		h.reap(opts)
		if left := h.otherProcesses(); len(left) != 1 || left[0].Name != "daemon" || left[0].State == 'T' {
			h.Errorf("want only the daemon left, got %+v", left)
		}
	})
}

func TestPortOverIPv6AndInAnotherNamespace(t *testing.T) {
	isolate(t, func(h host) {
		h.orphanBrowser(2, "--headless", port)
		client := h.dial("[::1]:9222")
		h.contains(h.awaitVerdict(lenient(), findings.InUse).Reason, "[::1]", "9222")
		h.must(client.Close())
		h.awaitVerdict(lenient(), findings.Leaked)
		h.reapAll(lenient())

		// A client of the same port in our network namespace is not a client of that browser.
		h.must(h.command(h.fake("fake"), "--children=0", port).Start())
		h.dial("127.0.0.1:9222")
		root := h.detach("unshare", "--net", h.fake("fake"), "--headless", port)
		h.awaitTree(root, 2)
		h.awaitVerdict(lenient(), findings.Leaked)
		const connect = "exec sleep 600 3<>/dev/tcp/127.0.0.1/9222"
		h.must(h.command("nsenter", "--net", "-t", strconv.Itoa(root), "bash", "-c", connect).Start())
		h.awaitVerdict(lenient(), findings.InUse)
	})
}

func TestAnOpenDevToolsPipeMeansInUse(t *testing.T) {
	t.Parallel()
	channels := map[string]func() (theirs, ours *os.File, err error){
		"pipe": os.Pipe,
		"sockets": func() (*os.File, *os.File, error) {
			fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
			return os.NewFile(uintptr(fds[0]), ""), os.NewFile(uintptr(fds[1]), ""), err
		},
	}
	for name, open := range channels {
		t.Run(name, func(t *testing.T) {
			isolate(t, func(h host) {
				theirs, ours, err := open()
				h.must(err)
				cmd := h.command("sh", "-c", h.fake("fake")+" --headless --remote-debugging-pipe --spin &")
				cmd.ExtraFiles = []*os.File{theirs}
				h.must(errors.Join(cmd.Run(), theirs.Close()))
				// From another network namespace, sock_diag does not see the pair.
				elsewhere := func() string {
					output, err := h.command("unshare", "--net", paths.brood, "leaks").CombinedOutput()
					h.must(err)
					return string(output)
				}
				h.awaitVerdict(lenient(), findings.InUse)
				h.contains(elsewhere(), "IN USE")
				h.must(ours.Close())
				h.awaitVerdict(lenient(), findings.Leaked) // Its use of CPU does not matter once it is known to have no client.
				h.contains(elsewhere(), "nobody drives")
			})
		})
	}
}

func TestCPUUseAndATerminalBlockAReap(t *testing.T) {
	isolate(t, func(h host) {
		tree := h.orphanBrowser(2, "--headless", "--spin")
		h.awaitVerdict(lenient(), findings.Leaked, findings.Busy)
		h.must(syscall.Kill(tree.RootPID, syscall.SIGSTOP))
		h.awaitVerdict(lenient(), findings.Leaked)
		h.reapAll(lenient())

		h.must(h.command("script", "-qc", "("+h.fake("fake")+" --headless "+port+" &); sleep 600", "/dev/null").Start())
		h.awaitVerdict(lenient(), findings.Leaked, findings.Terminal)
	})
}

func TestContainerInitIsManaged(t *testing.T) {
	isolate(t, func(h host) {
		unshare := h.command("unshare", "--pid", "--fork", h.fake("fake"), "--headless", port)
		h.must(unshare.Start())
		testkit.Eventually(h, "the container", func() bool { return len(h.otherProcesses()) == 3 })
		h.kill(unshare)
		h.awaitVerdict(lenient(), findings.Leaked, findings.Managed)
		h.reapNothing(lenient())
	})
}

func TestCommandOfAContainerInitIsManaged(t *testing.T) {
	isolate(t, func(h host) {
		h.startBelowInit(h.fake("fake"), "--headless", port)
		tree := h.awaitVerdict(lenient(), findings.Leaked, findings.Managed)
		h.contains(tree.Why[findings.Managed], "command of the container init")
	})
}

func TestOrphanInAContainer(t *testing.T) {
	isolate(t, func(h host) {
		script := "(" + h.fake("fake") + " --headless " + port + " &); exec sleep 600"
		container := h.command("unshare", "--pid", "--fork", "sh", "-c", script)
		h.must(container.Start())
		opts := lenient()
		opts.Under = container.Process.Pid
		tree := h.awaitVerdict(opts, findings.Leaked)

		outside := h.orphanBrowser(2, "--headless")
		if results := h.reap(opts); len(results) != 1 || tree.Root().MayBeAlive() || !outside.Root().MayBeAlive() {
			h.Errorf("want only the tree under the container ended, got %s", dump(results))
		}
	})
}

func TestMainProcessOfAServiceIsManaged(t *testing.T) {
	isolate(t, func(h host) {
		runner := h.detach("sleep", "600")
		tree := h.orphanBrowser(2, "--headless", port)
		h.joinService(tree.RootPID, "render.service")
		h.contains(h.awaitVerdict(lenient(), findings.Leaked, findings.Managed).Why[findings.Managed], "render.service")
		h.joinService(runner, "render.service")
		h.awaitVerdict(lenient(), findings.Leaked)
	})
}

func TestTheAgentsLineageDecidesTheOwner(t *testing.T) {
	isolate(t, func(h host) {
		tree := h.orphanBrowser(2, "--headless", port)
		helper, err := procfs.Default().Stat(h.detach("sleep", "600"))
		h.must(err)
		root := tree.Root()
		detached := agentapi.Origin{ID: process.IDFromStat(helper), Browser: &root, Role: "helper"}
		with := func(origin agentapi.Origin) leak.Options {
			opts := lenient()
			origin.ID = root
			origin.Browser = &root
			origin.Role = "browser"
			opts.Lineage = fixedLineage(origin, detached)
			return opts
		}
		lives := &agentapi.Creator{Name: "init"}
		ended := &agentapi.Creator{Name: "node", Ended: true, Signal: new(9)}

		for _, jobs := range [][]agentapi.Membership{nil, {{ID: "done"}}} {
			if trees := h.scan(with(agentapi.Origin{Creator: lives, Jobs: jobs})); len(trees) > 0 {
				h.Errorf("a tree whose creator lives is no orphan, got %s", dump(trees))
			}
		}
		h.awaitVerdict(with(agentapi.Origin{Creator: lives, Adopted: true}), findings.Leaked)
		inOpenJob := []agentapi.Membership{{ID: "done"}, {ID: "outer", Open: true}}
		h.awaitVerdict(with(agentapi.Origin{Creator: ended, Jobs: inOpenJob}), findings.Leaked, findings.Managed)

		broken := lenient()
		broken.Lineage = func(context.Context) (*agentapi.Lineage, error) { return nil, errors.New("timeout") }
		h.awaitVerdict(broken, findings.Leaked, findings.Unreadable)

		result := h.reapAll(with(agentapi.Origin{Creator: ended}))
		if result.Processes != 3 || result.Owner.Name != "node" {
			h.Errorf("want the detached helper in the tree, and its owner named; got %s", dump(result))
		}
	})
}

func TestClientArrivesBeforeTheRescan(t *testing.T) {
	isolate(t, func(h host) {
		tree := h.orphanBrowser(2, "--headless", port)
		results := h.reap(beforeRescan(func() { h.dial("127.0.0.1:9222") }))
		if results[0].Outcome != report.Spared || results[0].Verdict != findings.InUse || !tree.Root().MayBeAlive() {
			h.Errorf("got %s", dump(results))
		}
	})
}

func TestOwnChildIsNoClient(t *testing.T) {
	isolate(t, func(h host) {
		connected := temp + "/connected"
		utility := h.write(temp+"/utility.sh",
			"exec 3<>/dev/tcp/127.0.0.1/9222; : >"+connected+"; exec "+h.fake("fake")+" --type=utility")
		h.orphanBrowser(3, "--headless", port, "--helper=exec bash "+utility)
		testkit.Eventually(h, "the utility to connect", func() bool {
			return exists(connected) && countRole(h.onlyTree(lenient()), "utility") == 1
		})
		h.awaitVerdict(lenient(), findings.Leaked)
	})
}

func TestKeptMemberKeepsTheProfile(t *testing.T) {
	isolate(t, func(h host) {
		profile := h.mkdir(temp + "/p")
		opts := lenient()
		opts.Keep = []string{"sleep"}
		h.orphanBrowser(3, "--headless", port, "--user-data-dir="+profile, "--helper=exec sleep 600")
		testkit.Eventually(h, "sleep", func() bool { return h.onlyTree(opts).Processes == 2 })
		results := h.reap(opts)
		h.contains(dump(results), `"ended"`, "still run")
		if !exists(profile) {
			h.Error("the profile is gone")
		}
	})
}

func TestAnExemptTreeCountsAllItsProcesses(t *testing.T) {
	isolate(t, func(h host) {
		h.orphanBrowser(3, "--children=2", port)
		opts := lenient()
		opts.Keep = []string{"fake"}
		if tree := h.awaitVerdict(opts, findings.Desktop, findings.Exempt); tree.Processes != 3 {
			h.Errorf("want 3 processes, got %s", dump(tree))
		}
	})
}

func TestHelperOutlivesItsBrowser(t *testing.T) {
	isolate(t, func(h host) {
		h.detach(h.fake("fake"), "--type=service", "--headless", "--title")
		h.orphanBrowser(1, "--type=ppapi", "--headless", "--title")
		h.contains(h.awaitVerdict(lenient(), findings.Leaked).Reason, "helper")
	})
}

func TestDaemonStartedOnTermLeavesNoSurvivor(t *testing.T) {
	isolate(t, func(h host) {
		script := h.write(temp+"/respawn.sh", `trap '(setsid sleep 600 &); exit' TERM; sleep 600 & wait`)
		h.orphanBrowser(4, "--headless", port, "--helper=exec sh "+script)
		h.reapAll(lenient())
	})
}
