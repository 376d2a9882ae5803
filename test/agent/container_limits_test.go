package agent_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// floodHelper keeps COUNT requests for PATH open until it is killed, or testkit.CommandTimeout has passed.
func floodHelper(args []string) error {
	count, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	client := socketClient(os.Getenv("BROOD_SOCKET"))
	for range count {
		go func() {
			for {
				if answer, err := client.Get("http://brood" + args[1]); err == nil {
					_ = answer.Body.Close()
				}
				time.Sleep(200 * time.Millisecond)
			}
		}()
	}
	time.Sleep(testkit.CommandTimeout)
	return nil
}

func TestAContainerExhaustsOnlyItsOwnLimits(t *testing.T) {
	isolate(t, func(h *host) {
		h.start("--max-jobs", "2")
		c, other := h.newContainer(isolation{}), h.newContainer(isolation{})
		// Each user takes half of the container's limits, so nothing is left for its root.
		users := map[int]*host{alice: c.host, bob: c.newContainer(isolation{}).host}
		for uid, target := range users {
			target.openJob(uid, "a")
			target.streamExits(uid)
			target.streamExits(uid)
		}
		c.brood(root, "job", "start", "--id", "a", "--pid", "1").want(1, "too many open jobs")
		c.callAPI(root, 429, "GET", "/v1/exits", "").want(0, "too many exit streams")

		for uid, target := range users {
			h.launch(target.command(uid, broodtest.Helper(t, "flood", "130", "/v1/jobs/a/memory?at_least=1000000000000")...))
		}
		testkit.Eventually(t, "the container's connections to run out", func() bool {
			return strings.Contains(c.brood(root, "job", "list").stderr, "too many connections")
		})
		for _, target := range []*host{h, other.host} {
			target.streamExits(root)
			target.openJob(root, "b")
			target.brood(alice, "run", "--quiet", "--require-complete", "true").want(0)
		}
	})
}

func TestContainersGetHalfOfTheHostsJobs(t *testing.T) {
	isolate(t, func(h *host) {
		h.brood(root, "agent", "--state-dir", h.state, "--max-host-jobs", "1").want(2, "at least 2")
		h.start("--max-host-jobs", "4")
		a, b, late := h.newContainer(isolation{}), h.newContainer(isolation{}), h.newContainer(isolation{})
		a.openJob(alice, "a")
		b.openJob(alice, "b")
		late.brood(root, "job", "start", "--id", "late", "--pid", "1").want(1, "--max-host-jobs")
		h.openJob(alice, "c")
		h.openJob(bob, "d")
		h.brood(root, "job", "start", "--id", "e", "--pid", h.sleeper(root)).want(1, "--max-host-jobs")

		a.exit()
		testkit.Eventually(t, "the ended container's job to free its slot", func() bool {
			return late.brood(root, "job", "start", "--id", "late", "--pid", "1").status == 0
		})
	})
}
