package dockeruse_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestAJobWithoutDockerIsLeftAlone(t *testing.T) {
	forEachSource(t, func(t *testing.T, source string) {
		dir := testkit.TempDir(t)
		for host, at := range map[string][2]string{
			"unix://" + dir + "/docker.sock": {"unix", dir + "/docker.sock"},
			"unix://" + dir + "/ci.sock":     {"unix", dir + "/ci.sock"},
			"tcp://127.0.0.1:2375":           {"tcp", "127.0.0.1:2375"},
		} {
			engine := listen(t, at[0], at[1])
			// A neighbour is connected to the engine all the while.
			argv := broodtest.Helper(t, "library", at[0], at[1])
			neighbour := testkit.Command(t, argv[0], argv[1:]...)
			_, err := neighbour.StdinPipe()
			check(t, err)
			check(t, neighbour.Start())
			testkit.Eventually(t, "the neighbour's connection", func() bool { return engine.connections.Load() == 1 })

			result := start(t, source, host, []string{"--stop-containers", "--fail-on-leak"}, "sleep", "0.3").end(t)
			wantNoDoubt(t, result)
			if engine.connections.Load() != 1 {
				t.Errorf("brood has connected to %s, which would wake an engine that starts on demand", host)
			}
			job := result.Job
			if job.ContainerTracking != report.Followed && !job.DockerUnused || result.Containers == nil ||
				source == "procfs" && job.ContainerTracking != report.Unseen {
				t.Errorf("the job is %+v", job)
			}
		}
	})
}

func TestALibrarysConnectionIsASign(t *testing.T) {
	forEachSource(t, func(t *testing.T, source string) {
		dir := testkit.TempDir(t)
		own := dir + "/a-docker.sock"
		link := filepath.Join(testkit.TempDir(t), "docker.sock")
		check(t, os.Symlink(dir+"/podman.sock", link))
		for name, c := range map[string]struct {
			host, network, address, warning string
			flags                           []string
		}{
			"the usual name": {"", "unix", dir + "/docker.sock", "helper ", nil},
			"declined":       {"unix://" + own, "unix", own, "drop --containers=false", []string{"--containers=false"}},
			"behind a link":  {"unix://" + link, "unix", dir + "/podman.sock", "not named docker.sock", nil},
			"Docker's port":  {"tcp://docker:2375", "tcp", "127.0.0.1:2375", "helper connected to an engine over TCP", nil},
			"another port":   {"tcp://127.0.0.2:4243", "tcp", "127.0.0.2:4243", "over TCP", nil},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				listen(t, c.network, c.address)
				command := broodtest.Helper(t, "library", c.network, c.address)
				if source == "bpf" { // It sees the briefest connection.
					wantDoubt(t, start(t, source, c.host, c.flags, command...).end(t), c.warning)
					return
				}
				job := start(t, source, c.host, append(c.flags, often...), command...)
				job.AwaitReport("the connection", isDoubted)
				wantDoubt(t, job.end(t), c.warning)
			})
		}
	})
}

func TestABriefConnectionOverTCPIsASign(t *testing.T) {
	forEachSource(t, func(t *testing.T, source string) {
		listen(t, "tcp", "127.0.0.1:2376")
		// The job may have set the variable itself. Only BPF can afford to watch every job for that.
		host := map[string]string{"procfs": "tcp://localhost:2376"}[source]
		command := broodtest.Helper(t, "library", "tcp", "127.0.0.1:2376")
		wantDoubt(t, start(t, source, host, nil, command...).end(t), "connected to")
	})
}

func TestOtherConnectionsAreNoSign(t *testing.T) {
	forEachSource(t, func(t *testing.T, source string) {
		dir := testkit.TempDir(t)
		listen(t, "tcp", "127.0.0.3:4243")
		listen(t, "unix", dir+"/other.sock")
		for name, c := range map[string]struct {
			host, helper, network, address string
		}{
			"another host":         {"tcp://127.0.0.2:4243", "library", "tcp", "127.0.0.3:4243"},
			"another socket":       {"unix://" + dir + "/ci.sock", "library", "unix", dir + "/other.sock"},
			"no engine listens":    {"tcp://127.0.0.1:4244", "library", "tcp", "127.0.0.1:4244"},
			"the job's own socket": {"", "own-engine", "unix", dir + "/docker.sock"},
			"the job's own port":   {"", "own-engine", "tcp", "127.0.0.1:2375"},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				script := strings.Join(broodtest.Helper(t, c.helper, c.network, c.address), " ") + " 2>/dev/null; true"
				wantNoDoubt(t, start(t, source, c.host, nil, "sh", "-c", script).end(t))
			})
		}
	})
}

func TestDockersClientIsASign(t *testing.T) {
	forEachSource(t, func(t *testing.T, source string) {
		client := broodtest.Copy(t, testkit.NeedProgram(t, "bash"), "docker")
		job := start(t, source, "", often, client, "-c", "read -r _; true")
		job.AwaitReport("the client", isDoubted)
		wantDoubt(t, job.end(t), "the job ran docker")
	})
}

// Under BPF every connection is seen, so a job that made none has not started the container.
func TestAContainerOnTheHostIsASignOnlyUnderPolling(t *testing.T) {
	forEachSource(t, func(t *testing.T, source string) {
		socket := testkit.TempDir(t) + "/docker.sock"
		listen(t, "unix", socket)
		shim := broodtest.Copy(t, testkit.NeedProgram(t, "sleep"), "containerd-shim-runc-v2")
		check(t, testkit.Command(t, shim, "600").Start())
		job := start(t, source, "unix://"+socket, append([]string{"--full-argv"}, often...), "cat")
		if r := job.AwaitReport("anything", func(*report.Report) bool { return true }); isDoubted(r) {
			t.Errorf("a container from before the job is taken as a sign: %q", r.Warnings)
		}
		check(t, testkit.Command(t, shim, "601").Start())
		if source == "bpf" {
			wantNoDoubt(t, job.end(t))
			return
		}
		job.AwaitReport("the container", isDoubted)
		result := job.end(t)
		if wantDoubt(t, result, "a container began on this host"); len(result.Processes) != 1 {
			t.Errorf("the job has the processes %+v", result.Processes)
		}
	})
}
