//go:build containers

package containers_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/guest"
)

const units = "/etc/systemd/system/"

// The tests start once Docker has said that it is ready. Some of them start many
// processes, or have one killed for memory, and that must not end the others.
const testUnit = `[Unit]
Wants=dbus.service docker.service
After=dbus.service docker.service
[Service]
ExecStart=` + guest.RunScript + `
TasksMax=infinity
OOMPolicy=continue
`

// heavy names the tests that take about half of the time.
const heavy = "FiveJobs|ThePeak|EveryClient|ClaimsNothing|Podmans|Secrets|TwoJobs|" +
	"BetweenRestarts|DaemonSet|ByNameAtOnce"

// TestInGuest runs those of this package's other tests that match $GUEST_RUN. To save
// time, two guests share them, each on one thread of the host.
func TestInGuest(t *testing.T) {
	if chosen := os.Getenv("GUEST_RUN"); chosen != "" {
		machine(t).RunTests(t, chosen, "")
		return
	}
	halves := map[string]struct{ run, skip string }{"heavy": {run: heavy}, "rest": {skip: heavy + "|FiftyContainers"}}
	for name, half := range halves {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			machine(t).RunTests(t, half.run, half.skip)
		})
	}
}

func machine(t *testing.T) guest.Machine {
	repo, root := testkit.RepoRoot(t), guest.NewOverlay(t)
	root.AddTests("test/containers")
	for _, path := range []string{"deploy", "docs/ci.md"} {
		root.Add(filepath.Join(guest.Source, path), filepath.Join(repo, path))
	}
	root.AddGoPrograms("/usr/local/bin", "test/containers/testdata/testcontainers")
	root.Add(units+"brood.service", filepath.Join(repo, "deploy/brood.service"))
	root.WriteFile(units+"test.service", testUnit)
	root.WriteFile("/etc/machine-id", "0123456789abcdef0123456789abcdef\n")
	root.WriteFile("/etc/hosts", "127.0.0.1 localhost\n")
	root.WriteFile("/etc/resolv.conf", "")
	root.WriteFile("/etc/docker/daemon.json", `{"bridge": "none", "iptables": false, "ip6tables": false}`)
	root.WriteFile("/etc/containers/containers.conf", "[containers]\nnetns = \"none\"\n")
	// An empty unit is masked. These only cost time, or would put /tmp in memory.
	for _, unit := range []string{"ldconfig.service", "systemd-journal-catalog-update.service",
		"systemd-firstboot.service", "tmp.mount"} {
		root.WriteFile(units+unit, "")
	}

	return guest.Machine{
		Disk: "docker", CPUs: 2, OneThread: true, Root: root, Timeout: 40 * time.Minute,
		Init: "/usr/lib/systemd/systemd --unit=test.service",
	}
}
