package agent_test

import (
	"strconv"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestAServiceManagerIsNotAdoptedByDefault(t *testing.T) {
	withAgent(t, func(h *host) {
		systemd := broodtest.Copy(t, testkit.NeedProgram(t, "bash"), "systemd")
		h.exec(root, systemd, "-c", "brood job start --id all; exit $?").want(1, "systemd", "--pid")
		h.exec(root, systemd, "-c", "brood job start --id all --pid $$; exit $?").want(0)
	})
}

// A container's entry point is process 1, and often a plain user's shell.
func TestAUserAdoptsTheirOwnProcessOne(t *testing.T) {
	isolate(t, func(h *host) {
		entryPoint := `
			brood agent --state-dir "$1" &
			until brood job list >/dev/null 2>&1; do kill -0 $! || exit; sleep 0.05; done
			exec setpriv --reuid "$2" sh -ec 'brood job start --id build; sleep 600 &
				brood job stop --id build --grace 0s --json -; :'`
		r := h.exec(root, "unshare", "--pid", "--fork", "--kill-child", "--mount-proc",
			"sh", "-c", entryPoint, "sh", h.state, strconv.Itoa(alice)).want(0).report()
		if r.Processes[0].PID != 1 || r.Totals.Leaked != 1 {
			t.Errorf("the root is %d, with the leaks %+v", r.Processes[0].PID, r.Leaks)
		}
	})
}

func TestStopWarnsIfTheRootEndedWithTheHook(t *testing.T) {
	withAgent(t, func(h *host) {
		h.shell(alice, `sh -c 'brood job start --id a; :'; sleep 600 & brood job stop --id a`).
			want(0, "nothing began in the job")
		h.shell(alice, `sh -c 'brood job start --id b --pid $PPID; :'; sleep 600 &
			brood job stop --id b --grace 0s --fail-on-leak`).want(123)
	})
}
