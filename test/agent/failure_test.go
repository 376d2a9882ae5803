package agent_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agent"
	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/testkit"
)

// The agent runs in the test's own process, so that the test can replace the descriptors of its programs.
func TestTheAgentFailsWithItsEngine(t *testing.T) {
	isolate(t, func(h *host) {
		null, err := os.Open(os.DevNull)
		must(t, err)
		defer null.Close()

		ended := make(chan error, 1)
		go func() {
			ended <- agent.Run(t.Context(), agent.Options{
				Socket: h.socket, StateDir: h.state, MaxJobs: 1, Log: zerolog.Nop(),
				Retention: store.Retention{Age: time.Hour, Bytes: 1 << 20, Reports: 1},
			})
		}()
		testkit.Eventually(t, "the agent", func() bool { return h.brood(alice, "job", "list").status == 0 })
		h.brood(alice, "job", "start", "--id", "build", "--pid", h.sleeper(alice)).want(0)
		for _, fd := range programDescriptors(t) {
			must(t, unix.Dup3(int(null.Fd()), fd, unix.O_CLOEXEC))
		}

		testkit.Eventually(t, "the agent to end", func() bool { return len(ended) > 0 })
		if err := <-ended; err == nil || !strings.Contains(err.Error(), "tracking has stopped") {
			t.Errorf("the agent ended with %v", err)
		}
		h.start()
		wantIncomplete(t, h.show(alice, "build").report(), "tracking stopped early")
	})
}

func programDescriptors(t *testing.T) (fds []int) {
	entries, err := os.ReadDir("/proc/self/fd")
	must(t, err)
	for _, entry := range entries {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); target == "anon_inode:bpf-prog" {
			fd, err := strconv.Atoi(entry.Name())
			must(t, err)
			fds = append(fds, fd)
		}
	}
	return fds
}
