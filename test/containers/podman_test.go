//go:build guest

package containers

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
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
