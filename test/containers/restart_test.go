//go:build guest

package containers

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAContainerKeepsTheSocketWhenTheAgentRestarts(t *testing.T) {
	useDocker(t)
	startAgent(t)
	id := docker(t, slices.Concat([]string{"run", "--detach"}, unprivileged(1000), []string{image, "sleep", "600"})...)
	startUnit(t, "brood")
	if files := docker(t, "exec", id, "ls", agentDir); !strings.Contains(files, filepath.Base(agentSocket)) {
		t.Errorf("the container's %s holds %q", agentDir, files)
	}
}
