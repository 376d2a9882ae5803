//go:build guest

package containers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/guest"
)

// useAgentImage moves to a stand-in for a clone in which brood is built. Call it
// before [useDocker] or [usePodman], so that the agent's files go only after the agent.
func useAgentImage(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	output(t, "sh", "-ec", `mkdir bin; cp "$1" bin; ln -s "$2/deploy" .`, "sh", guest.Brood, guest.Source)
	t.Cleanup(func() { check(t, os.RemoveAll("/var/lib/brood")) })
}

func awaitAgent(t *testing.T) {
	t.Helper()
	testkit.Eventually(t, "the agent", func() bool {
		_, err := agentapi.Dial(t.Context(), agentSocket)
		return err == nil
	})
}

func TestAgentImage(t *testing.T) {
	useAgentImage(t)
	useDocker(t)
	output(t, "sh", "-ec", strings.Join(findAll(t, "deploy/Containerfile", `(?m)^#   (.*)`, 5), "\n"))
	awaitAgent(t)

	wantExactJob(t, "docker", volumeFlags(agentDir+":"+agentDir+":ro"))
	broodtest.Run(t, broodtest.Options{
		UID: testkit.PlainUser, Env: []string{"BROOD_SOCKET=" + agentSocket},
		Flags: []string{"--source", "bpf", "--require-complete"},
	}, "true")
	log := output(t, "sh", "-c", "docker logs brood 2>&1")
	if !strings.Contains(log, `"ready"`) || strings.Contains(log, `"level":"warn"`) {
		t.Errorf("the agent's log:\n%s", log)
	}
}

// There is no Kubernetes here. Podman runs the manifest, and jobs with the runners' mounts.
func TestDaemonSet(t *testing.T) {
	useAgentImage(t)
	usePodman(t)
	podman(t, "build", "--file", "deploy/Containerfile", "--tag", "brood", "bin")
	manifest := filepath.Join(guest.Source, "deploy/kubernetes/daemonset.yaml")
	t.Cleanup(func() { podman(t, "kube", "down", manifest) })
	podman(t, "kube", "play", "--network", "none", manifest)
	awaitAgent(t)

	t.Run("GitHub's runner", func(t *testing.T) {
		t.Parallel()
		wantExactJob(t, "podman", podMounts(t, recipes(t, "template:", 1)[0]))
	})
	t.Run("GitLab's runner", func(t *testing.T) {
		t.Parallel()
		settings := map[string]string{}
		for line := range strings.Lines(recipes(t, `\[\[runners.kubernetes`, 1)[0]) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), " = ")
			settings[name] = strings.Trim(value, `"`)
		}
		wantExactJob(t, "podman", bindFlags(settings["host_path"], settings["mount_path"], settings["read_only"] == "true"))
	})
}

// podMounts returns the flags of `docker run` for the host's paths that a pod's template mounts.
func podMounts(t *testing.T, template string) (flags []string) {
	t.Helper()
	var values struct {
		Template struct {
			Spec struct {
				Containers []struct {
					Mounts []struct {
						Name     string
						Path     string `yaml:"mountPath"`
						ReadOnly bool   `yaml:"readOnly"`
					} `yaml:"volumeMounts"`
				}
				Volumes []struct {
					Name string
					Host struct{ Path string } `yaml:"hostPath"`
				}
			}
		}
	}
	check(t, yaml.Unmarshal([]byte(template), &values))
	pod := values.Template.Spec
	for _, mount := range pod.Containers[0].Mounts {
		for _, volume := range pod.Volumes {
			if volume.Name == mount.Name {
				flags = append(flags, bindFlags(volume.Host.Path, mount.Path, mount.ReadOnly)...)
			}
		}
	}
	return flags
}

func bindFlags(source, target string, readOnly bool) []string {
	if readOnly {
		target += ":ro"
	}
	return volumeFlags(source + ":" + target)
}
