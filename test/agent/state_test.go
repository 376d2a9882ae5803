package agent_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
)

// finishedJob runs a short job, and returns the report that `brood job stop` printed.
func (h *host) finishedJob(id string) string {
	h.t.Helper()
	script := "brood job start --id " + id + "; /bin/true; brood job stop --json - --id " + id + "; :"
	return h.shell(alice, script).want(0).stdout
}

func (h *host) storedFile(id string) string {
	return filepath.Join(h.state, "v1", strconv.Itoa(alice), id+"@1.json")
}

func TestReportsSurviveTheAgent(t *testing.T) {
	withAgent(t, func(h *host) {
		finished := map[string]string{"a": h.finishedJob("a"), "b": h.finishedJob("b")}
		h.brood(alice, "job", "start", "--id", "killed", "--pid", h.sleeper(alice)).want(0)
		_ = h.stopAgent(syscall.SIGKILL)
		h.brood(alice, "job", "list").want(1, "no agent")

		h.start() // The killed agent has left its socket behind.
		h.brood(alice, "job", "start", "--id", "stopped", "--pid", h.sleeper(alice)).want(0)
		must(t, h.stopAgent(syscall.SIGTERM))
		if _, err := os.Lstat(h.socket); err == nil {
			t.Error("the socket outlived a clean stop")
		}

		h.start()
		for id, want := range finished {
			if got := h.show(alice, id).want(0).stdout; got != want {
				t.Errorf("job %s now reads\n%s\nand was\n%s", id, got, want)
			}
		}
		wantIncomplete(t, h.show(alice, "killed").report(), "the agent ended")
		stopped := h.stop(alice, "stopped", "--require-complete").want(123).report()
		wantIncomplete(t, stopped, "the agent was stopped")
		if stopped.Totals.PeakPrivateBytes == nil {
			t.Error("a clean stop did not keep what was known")
		}
		h.brood(root, "report", h.storedFile("a")).want(0, "job a")
		h.shell(alice, "cat "+h.storedFile("a")).want(1, "Permission denied")
	})
}

func TestASecondAgentRefusesToStart(t *testing.T) {
	withAgent(t, func(h *host) {
		h.brood(root, "agent", "--state-dir", h.dir+"/other").want(1, "already running")
		h.brood(root, "agent", "--state-dir", h.state, "--socket", h.dir+"/other.sock").want(1, "already using")
		h.brood(root, "agent", "--state-dir", h.dir+"/other", "--socket", h.dir+"/log").want(1, "no socket")
		h.brood(root, "agent", "--metrics-addr", "9477").want(2, "HOST:PORT")
		h.brood(alice, "job", "list").want(0)
	})
}

func TestACorruptFileLosesOnlyItself(t *testing.T) {
	withAgent(t, func(h *host) {
		whole := h.finishedJob("whole")
		damage := map[string]func([]byte) []byte{
			"emptied": func([]byte) []byte { return nil },
			"cut":     func(data []byte) []byte { return data[:len(data)/2] },
			"altered": func(data []byte) []byte {
				return bytes.Replace(data, []byte(`"lost_events": 0`), []byte(`"lost_events": 1`), 1)
			},
		}
		for id, change := range damage {
			h.finishedJob(id)
			data, err := os.ReadFile(h.storedFile(id))
			must(t, err)
			must(t, os.WriteFile(h.storedFile(id), change(data), 0o600))
		}
		_ = h.stopAgent(syscall.SIGKILL)
		h.start()
		for id := range damage {
			h.show(alice, id).want(1, "corrupt")
		}
		for _, job := range h.jobs(alice) {
			if (job.State == agentapi.Lost) != (damage[job.ID] != nil) {
				t.Errorf("listed as %+v", job)
			}
		}
		if h.show(alice, "whole").stdout != whole {
			t.Error("the whole report has changed")
		}
	})
}

func TestAFullDiskLosesNoOtherReport(t *testing.T) {
	isolate(t, func(h *host) {
		must(t, os.Mkdir(h.state, 0o700))
		must(t, unix.Mount("tmpfs", h.state, "tmpfs", 0, "size=256k"))
		t.Cleanup(func() { _ = unix.Unmount(h.state, unix.MNT_DETACH) })
		h.start()
		before := h.finishedJob("before")
		filler := filepath.Join(h.state, "filler")
		if os.WriteFile(filler, make([]byte, 1<<20), 0o600) == nil {
			t.Fatal("the disk is not full")
		}

		h.brood(alice, "job", "start", "--id", "during", "--pid", h.sleeper(alice)).want(0, "no space left")
		r := h.brood(alice, "job", "stop", "--id", "during", "--json", "-").want(1, "no space left").report()
		if !r.Evidence.Complete {
			t.Errorf("the client's own copy has the evidence %+v", r.Evidence)
		}
		h.show(alice, "during").want(1, "no space left")
		h.brood(alice, "run", "--require-complete", "true").want(0, "no space left")

		must(t, os.Remove(filler))
		after := h.finishedJob("after")
		if h.show(alice, "after").stdout != after || h.show(alice, "before").stdout != before {
			t.Error("another report was lost")
		}
	})
}
