//go:build guest

package containers

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/internal/testkit/guest"
)

const (
	// image has BusyBox's programs, and the scenario program at [guest.Scenario].
	image        = "test"
	dockerSocket = "/run/docker.sock"
	agentDir     = "/run/brood"
	agentSocket  = agentDir + "/brood.sock"
)

// helpers are the programs of [broodtest.Helper]. A file adds its own in an init function.
var helpers = map[string]func(args []string) error{}

func TestMain(m *testing.M) {
	broodtest.BecomeHelper(helpers)
	if !guest.Inside() {
		fmt.Fprintln(os.Stderr, "these tests remove every container; `make test-containers` runs them in a guest")
		os.Exit(2)
	}
	m.Run()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// try runs a program, and returns its standard output without the white space
// around it. An error includes its standard error. It also works in a test's clean-up.
func try(name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), testkit.CommandTimeout)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr, cmd.WaitDelay = &stderr, 5*time.Second
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%v: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}

// output is like [try], but fails the test on an error.
func output(t testing.TB, name string, args ...string) string {
	t.Helper()
	stdout, err := try(name, args...)
	check(t, err)
	return stdout
}

func docker(t testing.TB, args ...string) string {
	t.Helper()
	return output(t, "docker", args...)
}

func podman(t testing.TB, args ...string) string {
	t.Helper()
	return output(t, "podman", args...)
}

// useDocker sees to it that Docker has the [image], and removes all of its
// containers when the test ends. So a test that calls it cannot be parallel, but
// its subtests can.
func useDocker(t testing.TB) {
	t.Helper()
	importImage(t, "docker")
	t.Cleanup(func() {
		if ids := strings.Fields(docker(t, "ps", "--all", "--quiet")); len(ids) > 0 {
			// This fails for a container that --rm is already removing.
			_, _ = try("docker", append([]string{"rm", "--force"}, ids...)...)
			testkit.Eventually(t, "the containers' removal", func() bool { return docker(t, "ps", "--all", "--quiet") == "" })
		}
	})
}

// usePodman is like [useDocker]. Podman's containers have no network by default here.
func usePodman(t testing.TB) {
	t.Helper()
	importImage(t, "podman")
	t.Cleanup(func() { podman(t, "rm", "--all", "--force", "--time", "0") })
}

var imported = map[string]bool{}

func importImage(t testing.TB, engine string) {
	t.Helper()
	if imported[engine] {
		return
	}
	output(t, "bash", "-ec", `
		set -o pipefail
		cd "$1"
		chmod 755 .
		mkdir -p bin usr/local/bin
		mkdir -m 1777 tmp
		cp /usr/bin/busybox bin
		cp "$2" usr/local/bin
		chroot . /bin/busybox --install -s /bin
		tar -c . | "$3" import --change 'ENV PATH=/usr/local/bin:/bin' - "$4"`,
		"bash", t.TempDir(), guest.Scenario, engine, image)
	imported[engine] = true
}

// reconfigureDocker restarts Docker with another daemon.json, and again with its
// own when the test ends. Call it before [useDocker].
func reconfigureDocker(t testing.TB, settings string) {
	t.Helper()
	const path = "/etc/docker/daemon.json"
	restart := func(settings string) {
		check(t, os.WriteFile(path, []byte(settings), 0o644))
		startUnit(t, "docker")
	}
	usual := output(t, "cat", path)
	t.Cleanup(func() { restart(usual) })
	restart(`{"iptables": false, "ip6tables": false, ` + settings + "}")
}

// useCgroupfs has Docker use the cgroupfs driver in place of its default, the systemd driver.
func useCgroupfs(t testing.TB) {
	t.Helper()
	reconfigureDocker(t, `"bridge": "none", "exec-opts": ["native.cgroupdriver=cgroupfs"]`)
	if got := docker(t, "info", "--format", "{{.CgroupDriver}}"); got != "cgroupfs" {
		t.Fatalf("Docker's cgroup driver is %s", got)
	}
}

// startUnit starts or restarts a service, however often that has happened, and waits until it is ready.
func startUnit(t testing.TB, name string) {
	t.Helper()
	output(t, "systemctl", "reset-failed")
	output(t, "systemctl", "restart", name)
}

// startAgent starts the shipped unit with more flags for `brood agent`, and with no
// jobs. It is stopped when the test ends, and a test that failed shows its log.
func startAgent(t testing.TB, flags ...string) {
	t.Helper()
	check(t, os.WriteFile("/etc/default/brood", []byte("BROOD_FLAGS="+strings.Join(flags, " ")+"\n"), 0o644))
	since := fmt.Sprintf("@%d", time.Now().Unix())
	t.Cleanup(func() {
		output(t, "systemctl", "stop", "brood")
		if t.Failed() {
			t.Log("the agent's log:\n" + output(t, "journalctl", "--unit", "brood", "--output", "cat", "--since", since))
		}
		check(t, os.RemoveAll("/var/lib/brood"))
	})
	startUnit(t, "brood")
}

// withBrood has the flags of `docker run` that put brood on a container's PATH.
var withBrood = []string{"--volume", guest.Brood + ":" + guest.Brood + ":ro"}

// unprivileged returns the flags of `docker run` for a container that has brood
// and the agent's directory, runs as uid, and can gain no capability.
func unprivileged(uid int) []string {
	return slices.Concat(withBrood, []string{
		"--volume", agentDir + ":" + agentDir + ":ro",
		"--user", fmt.Sprintf("%d:%[1]d", uid), "--cap-drop", "ALL", "--security-opt", "no-new-privileges",
	})
}
