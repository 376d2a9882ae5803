package agent_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

// named returns the live process with a name, or nil.
func named(r *report.Report, name string) *report.Process {
	for i := range r.Processes {
		if p := &r.Processes[i]; p.Name == name && p.Now != nil {
			return p
		}
	}
	return nil
}

// awaitWait fetches the job "build" until a process has one wait of a kind.
func (h *host) awaitWait(uid int, name string, kind report.WaitKind) (r *report.Report, wait report.Wait) {
	h.t.Helper()
	testkit.Eventually(h.t, name+" to wait for a "+string(kind), func() bool {
		r = h.show(uid, "build").want(0).report()
		p := named(r, name)
		return p != nil && len(p.Now.Waits) == 1 && p.Now.Waits[0].On == kind
	})
	return r, named(r, name).Now.Waits[0]
}

// startBuild opens the job "build" on a script, which begins once it is open.
func (h *host) startBuild(uid int, script string) {
	h.launch(h.command(uid, "sh", "-c", "brood job start --id build --pid $$ >/dev/null; "+script))
	testkit.Eventually(h.t, "the job", func() bool { return len(h.jobs(uid)) > 0 })
}

// holdLock has the test, which is in no job, take a lock.
func (h *host) holdLock() string {
	file, err := os.Create(filepath.Join(h.dir, "lock"))
	must(h.t, err)
	h.t.Cleanup(func() { _ = file.Close() })
	must(h.t, unix.Flock(int(file.Fd()), unix.LOCK_EX))
	return file.Name()
}

func TestTheAgentSaysWhoWaitsForWhom(t *testing.T) {
	withAgent(t, func(h *host) {
		h.startBuild(alice, "sleep 600 | cat")
		r, wait := h.awaitWait(alice, "cat", report.OnPipeRead)
		if !slices.Equal(wait.PIDs, []int{named(r, "sleep").PID}) || len(r.Stuck) == 0 {
			t.Errorf("cat has %+v, and the chains are %+v", wait, r.Stuck)
		}

		client, err := agentapi.Dial(t.Context(), h.socket)
		must(t, err)
		name := agentapi.Name{ID: "build", User: new(uint32(alice))}
		brief, err := client.ShowBrief(t.Context(), name)
		must(t, err)
		watched, err := client.Look(t.Context(), name, agentapi.MaxWatch/100)
		must(t, err)
		if now := named(brief, "cat").Now; now.State != "" {
			t.Errorf("a brief report has %+v", now)
		}
		if now := named(watched, "cat").Now; now.CPUs == nil || len(now.Waits) != 1 {
			t.Errorf("a look has %+v", now)
		}
		for _, query := range []string{"watch_ms=5001", "watch_ms=-1", "watch_ms=soon", "within_ms=60001"} {
			h.finish(h.request(alice, "GET", "/v1/jobs/build?"+query, "")).want(0, "400", "whole number")
		}
		h.finish(h.request(alice, "GET", "/v1/jobs/build?within_ms=0", "")).want(0, "200", "no time to read")

		h.stop(alice, "build", "--grace", "0").want(0)
		if stored, _ := h.awaitWait(alice, "cat", report.OnPipeRead); len(stored.Stuck) > 0 {
			t.Errorf("a finished job is stuck on %+v", stored.Stuck)
		}
	})
}

func TestAMemberThatProcClosesHasOnlyItsState(t *testing.T) {
	withAgent(t, func(h *host) {
		setuid := filepath.Join(h.dir, "setuid")
		h.exec(root, "install", "-o", strconv.Itoa(bob), "-m", "4755", testkit.NeedProgram(t, "cat"), setuid).want(0)
		secret := filepath.Join(h.dir, "bobs-secret")
		must(t, unix.Mkfifo(secret, 0o644))
		h.startBuild(alice, setuid+" "+secret+" | cat")
		testkit.Eventually(t, "the setuid program to wait", func() bool {
			p := named(h.show(alice, "build").report(), "setuid")
			return p != nil && p.Now.State == report.StateWaiting
		})
		open, wait := h.awaitWait(alice, "cat", report.OnPipeRead)
		if len(wait.PIDs) > 0 || !wait.PIDsIncomplete {
			t.Errorf("cat has %+v", wait)
		}
		h.stop(root, "build", "--grace", "0").want(0).wantAbsent("bobs-secret")
		stored := h.show(alice, "build").want(0).wantAbsent("bobs-secret").report()
		for _, r := range []*report.Report{open, stored} {
			if now := named(r, "setuid").Now; now.Waits != nil || now.Ports != nil || now.WaitsUnknown == "" {
				t.Errorf("alice reads %+v", now)
			}
		}
	})
}

func TestALocksHolderOutsideTheJob(t *testing.T) {
	for _, options := range []string{"", "hidepid=invisible"} {
		t.Run("proc "+options, func(t *testing.T) {
			withAgent(t, func(h *host) {
				must(t, unix.Mount("proc", "/proc", "proc", 0, options))
				lock := h.holdLock()
				h.startBuild(alice, "flock "+lock+" true")
				_, wait := h.awaitWait(alice, "flock", report.OnLock)
				if wait.Detail != lock || len(wait.Outsiders) != 1 || wait.Outsiders[0].PID != os.Getpid() {
					t.Fatalf("flock has %+v", wait)
				}
				if name := wait.Outsiders[0].Name; (name == "") != (options != "") {
					t.Errorf("the holder's name is %q", name)
				}
			})
		})
	}
}

func TestWaitsInAContainerHaveItsPIDs(t *testing.T) {
	withAgent(t, func(h *host) {
		c := h.newContainer(fullIsolation)
		lock := filepath.Join(testkit.UserTempDir(t, firstUID+alice), "lock")
		holder := c.shell(alice, "flock -F "+lock+" sleep 600 &\n"+untilExec("sleep")+"echo $!").want(0).stdout
		c.startBuild(alice, "flock "+lock+" true | cat")
		_, onLock := c.awaitWait(alice, "flock", report.OnLock)
		if len(onLock.PIDs) != 1 || strconv.Itoa(onLock.PIDs[0]) != strings.TrimSpace(holder) {
			t.Errorf("flock has %+v, want the holder %s", onLock, holder)
		}
		r, onPipe := c.awaitWait(alice, "cat", report.OnPipeRead)
		if !slices.Equal(onPipe.PIDs, []int{named(r, "flock").PID}) {
			t.Errorf("cat has %+v", onPipe)
		}
	})
}
