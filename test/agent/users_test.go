package agent_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/testkit"
)

func TestUsersCannotReachEachOther(t *testing.T) {
	isolate(t, func(h *host) {
		alicePID, bobPID := h.sleeper(alice), h.sleeper(bob) // Both are older than the agent.
		h.start()
		h.brood(alice, "job", "start", "--id", "secret", "--pid", alicePID).want(0)

		for _, verb := range []string{"show", "stop"} {
			h.brood(bob, "job", verb, "--id", "secret").want(1, "no such job")
			h.brood(bob, "job", verb, "--id", "secret", "--user", strconv.Itoa(alice)).want(1, "only root")
		}
		h.brood(bob, "job", "start", "--id", "x", "--pid", "1").want(1, "permission denied")
		h.brood(bob, "job", "start", "--id", "x", "--pid", bobPID+":1").want(1, "no such process")
		foreign := h.brood(bob, "job", "start", "--id", "x", "--pid", alicePID).want(1).stderr
		absent := h.brood(bob, "job", "start", "--id", "x", "--pid", "4000000").want(1).stderr
		if strings.Replace(absent, "4000000", alicePID, 1) != foreign {
			t.Errorf("the errors reveal that another user's process exists:\n%s%s", foreign, absent)
		}
		h.finish(h.request(bob, "POST", "/v1/jobs", `{"thread": `+alicePID+`}`)).want(0, "403")
		if jobs := h.jobs(bob); len(jobs) != 0 {
			t.Errorf("bob lists %+v", jobs)
		}
		var seen []string
		for _, p := range decode[agentapi.Lineage](h.finish(h.request(bob, "GET", "/v1/processes", ""))).Processes {
			seen = append(seen, strconv.Itoa(p.PID))
			if p.Creator != nil {
				t.Errorf("bob learns of root's %+v", p.Creator)
			}
		}
		if len(seen) != 2 || seen[0] != bobPID {
			t.Errorf("bob sees %v, want %s and the process that asked", seen, bobPID)
		}

		h.show(root, "secret").want(0)
		h.brood(bob, "job", "start", "--id", "secret", "--pid", bobPID).want(0)
		h.show(root, "secret").want(1, "--user")
		r := h.brood(root, "job", "stop", "--id", "secret", "--user", strconv.Itoa(alice), "--json", "-").want(0).report()
		if strconv.Itoa(r.Processes[0].PID) != alicePID || h.jobs(bob)[0].State != agentapi.Open {
			t.Errorf("root stopped the job of process %d, and bob's is %+v", r.Processes[0].PID, h.jobs(bob))
		}
	})
}

func TestExitStreamShowsOnlyOnesOwn(t *testing.T) {
	withAgent(t, func(h *host) {
		exits := h.streamExits(bob)
		h.shell(alice, "exit 41")
		h.shell(bob, "exit 42")
		testkit.Eventually(t, "bob's exit", func() bool { return strings.Contains(exits(), `"code":42`) })
		if strings.Contains(exits(), `"code":41`) {
			t.Error("bob sees alice's exit")
		}
	})
}

func TestClientsTrustOnlyRootAndThemselves(t *testing.T) {
	isolate(t, func(h *host) {
		must(t, os.Chown(h.dir, alice, alice))
		const caps = "+bpf,+perfmon"
		asAlice := []string{"setpriv", "--reuid", strconv.Itoa(alice), "--inh-caps", caps, "--ambient-caps", caps}
		h.startAs(append(asAlice, h.agentCommand()...))
		h.brood(alice, "job", "list").want(0)
		h.brood(bob, "job", "list").want(1, "not trusted")
		h.brood(root, "job", "list").want(1, "not trusted")
	})
}
