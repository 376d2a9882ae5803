package agent_test

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

func TestASignalsSenderIsHiddenIfProcHidesIt(t *testing.T) {
	withAgent(t, func(h *host) {
		senderSeenBy := func(killer int) *report.Sender {
			job := h.newRun(alice, nil, "sh", "-c", "sleep 600 & echo $!; wait").Start()
			testkit.Eventually(t, "the command", func() bool { return strings.HasSuffix(job.Stdout(), "\n") })
			h.shell(killer, "kill -KILL "+job.Stdout()).want(0)
			deaths := job.Wait().Deaths
			if len(deaths) != 1 || deaths[0].Cause != report.Killed {
				t.Fatalf("the deaths are %+v", deaths)
			}
			return deaths[0].Sender
		}
		if sender := senderSeenBy(root); sender == nil || sender.Name != "sh" {
			t.Errorf("without hidepid, root's sender is %+v", sender)
		}
		must(t, unix.Mount("proc", "/proc", "proc", 0, "hidepid=invisible"))
		if others, own := senderSeenBy(root), senderSeenBy(alice); others != nil || own == nil {
			t.Errorf("under hidepid, root's sender is %+v, and the owner's %+v", others, own)
		}
	})
}
