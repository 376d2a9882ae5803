//go:build guest

package kernel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
)

func TestRefusalsOfACgroupAboveNameItsLimit(t *testing.T) {
	set(t, "/sys/fs/cgroup/cgroup.subtree_control", "+pids")
	outer := memoryCgroup(t)
	set(t, filepath.Join(outer, "pids.max"), "20")
	set(t, filepath.Join(outer, "cgroup.subtree_control"), "+pids")
	inner := filepath.Join(outer, "inner")
	check(t, os.Mkdir(inner, 0o755))
	defer func() { check(t, os.Remove(inner)) }()

	command := []string{"sh", "-c", `echo $$ >"$0"/cgroup.procs && exec "$1" spawn_all`, inner, testkit.Scenario(t)}
	refusals := startCommand(t, withBPF(), command).finish().wantLimits(map[string]string{
		"root": "processes: pids.max is 20",
	})
	wantUsedMost(t, refusals["root"], report.Use{Mark: "leaky", Amount: 15})
}

func TestRefusalsOfACgroupAreAWarningUnderPolling(t *testing.T) {
	set(t, "/sys/fs/cgroup/cgroup.subtree_control", "+pids")
	cgroup := memoryCgroup(t)
	set(t, filepath.Join(cgroup, "pids.max"), "60")
	options := withSource("procfs")
	options.Wrapper = []string{"sh", "-c", `echo $$ >"$0"/cgroup.procs && exec "$@"`, cgroup}
	if o := start(t, options, "spawn_all").finish(); !strings.Contains(o.Stderr, "pids.max has refused") {
		t.Errorf("the warnings are %q", o.Warnings)
	}
}

func TestRefusalsOfWatchesAreNoFullDisk(t *testing.T) {
	const sysctl = "/proc/sys/fs/inotify/max_user_watches"
	before, err := os.ReadFile(sysctl)
	check(t, err)
	defer set(t, sysctl, string(before))
	set(t, sysctl, "1")
	runScenario(t, "watch_two").wantLimits(map[string]string{"root": "files: fs.inotify.max_user_watches is 1"})
}
