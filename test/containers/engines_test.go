//go:build guest

package containers

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit/broodtest"
)

// The other tests rely on these engines, and on the cgroup drivers being what they ask for.
func TestEngines(t *testing.T) {
	showCgroup := []string{"run", "--rm", "--cgroupns", "host", image, "cat", "/proc/self/cgroup"}
	want := func(t *testing.T, got, pattern string) {
		if !regexp.MustCompile(pattern).MatchString(got) {
			t.Errorf("got %q, want %s", got, pattern)
		}
	}
	t.Run("systemd", func(t *testing.T) {
		useDocker(t)
		want(t, broodtest.Run(t, broodtest.Options{}, append([]string{"docker"}, showCgroup...)...).Stdout, `^0::/system.slice/docker-\w{64}.scope`)
	})
	t.Run("cgroupfs", func(t *testing.T) {
		useCgroupfs(t)
		useDocker(t)
		want(t, docker(t, showCgroup...), `^0::/docker/\w{64}$`)
	})
	t.Run("compose", func(t *testing.T) {
		useDocker(t)
		file := filepath.Join(t.TempDir(), "compose.yaml")
		check(t, os.WriteFile(file, []byte("services: {one: {image: test, network_mode: none, command: echo hello}}"), 0o644))
		want(t, docker(t, "compose", "--file", file, "up"), `one-1 +\| hello`)
	})
	t.Run("podman", func(t *testing.T) {
		usePodman(t)
		want(t, podman(t, showCgroup...), `libpod-\w{64}`)
	})
}

func TestAContainerKeepsTheSocketWhenTheAgentRestarts(t *testing.T) {
	useDocker(t)
	startAgent(t)
	id := docker(t, slices.Concat([]string{"run", "--detach"}, unprivileged(1000), []string{image, "sleep", "600"})...)
	startUnit(t, "brood")
	if files := docker(t, "exec", id, "ls", agentDir); !strings.Contains(files, filepath.Base(agentSocket)) {
		t.Errorf("the container's %s holds %q", agentDir, files)
	}
}
