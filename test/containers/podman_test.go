//go:build guest

package containers

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

func TestPodmansContainersAreListed(t *testing.T) {
	usePodman(t)
	result := runJob(t, `
		podman run --detach --name left test sh -c 'trap exit TERM; scenario grow 50 0 & wait'
		podman exec left sh -c 'until [ "$(cat /sys/fs/cgroup/memory.current)" -gt $((51 << 20)) ]; do sleep 0.2; done'`,
		"--stop-containers", "--kill-leaks")
	c := wantCounted(t, result, strings.TrimSpace(result.Stdout))[0]
	if c.Name == nil || *c.Name != "left" || c.Engine != report.Podman || !c.Leaked ||
		result.Index().Process(c.Client).Name != "podman" {
		t.Errorf("got %+v", c)
	}
	if peak := *c.PeakMemoryBytes; peak < 45*mib || peak > 56*mib {
		t.Errorf("it peaked at %d MiB, want 50", peak/mib)
	}
	if wantOutcome(t, result.Report, c.ID, report.Ended, ""); podman(t, "ps", "--quiet") != "" {
		t.Error("the container still runs")
	}
}

func TestRootlessPodmansPauseProcessIsNoLeak(t *testing.T) {
	home := testkit.UserTempDir(t, 1000)
	output(t, "install", "--directory", "--owner", "1000", home+"/.config")
	output(t, "sh", "-c", "echo 'user:x:1000:1000::"+home+":/bin/sh' >>/etc/passwd")
	result := runJob(t, "setpriv --reuid 1000 --regid 1000 --clear-groups env HOME="+home+" XDG_RUNTIME_DIR="+home+
		" podman --storage-driver vfs --cgroup-manager cgroupfs unshare true",
		"--fail-on-leak", "--kill-leaks", "--grace", "30s")
	i := slices.IndexFunc(result.Processes, func(p report.Process) bool { return p.Exit == nil })
	if i < 0 || !result.Processes[i].Kept || result.Processes[i].Name != "catatonit" {
		t.Fatalf("no pause process is kept:\n%s", result.Stderr)
	}
	check(t, syscall.Kill(result.Processes[i].PID, syscall.SIGKILL))
}
