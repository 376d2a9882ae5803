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

// crowdHelper keeps COUNT requests for PATH under way until it is killed, or for as long as a command may run.
func crowdHelper(args []string) error {
	count, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	client := socketClient(os.Getenv("BROOD_SOCKET"))
	for range count {
		go func() {
			for ; ; time.Sleep(200 * time.Millisecond) {
				if answer, err := client.Get("http://brood" + args[1]); err == nil {
					_ = answer.Body.Close()
				}
			}
		}()
	}
	time.Sleep(testkit.CommandLimit)
	return nil
}

func TestAContainerExhaustsOnlyItsOwnLimits(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
	h.start("--max-jobs", "2")
	c, other := h.newContainer(isolation{}), h.newContainer(isolation{})
	// Each takes half of every limit, and the container's root then finds none left.
	takers := map[int]*host{alice: c.host, bob: c.newContainer(isolation{}).host}
	for uid, place := range takers {
		place.openJob(uid, "a")
		place.streamExits(uid)
		place.streamExits(uid)
	}
	c.brood(root, "job", "start", "--id", "a", "--pid", "1").want(1, "too many open jobs")
	c.ask(root, 429, "GET", "/v1/exits", "").want(0, "too many exit streams")

	for uid, place := range takers {
		h.launch(place.command(uid, broodtest.Helper(t, "crowd", "130", "/v1/jobs/a/memory?at_least=1000000000000")...))
	}
	testkit.Eventually(t, "the container's connections to run out", func() bool {
		return strings.Contains(c.brood(root, "job", "list").stderr, "too many connections")
	})
	for _, place := range []*host{h, other.host} {
		place.streamExits(root)
		place.openJob(root, "b")
		place.brood(alice, "run", "--quiet", "--require-complete", "true").want(0)
	}
}

func TestContainersGetHalfOfTheHostsJobs(t *testing.T) {
	h := newHost(t)
	if h == nil {
		return
	}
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
	testkit.Eventually(t, "the ended container's room", func() bool { return late.brood(root, "job", "start", "--id", "late", "--pid", "1").status == 0 })
}
