//go:build matrix

package matrix

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/guest"
)

// TestShippedUnit has the host's systemd boot a guest, and run the unit as it is shipped.
func TestShippedUnit(t *testing.T) {
	t.Parallel()
	const units = "/etc/systemd/system/"
	deploy := filepath.Join(testkit.RepoRoot(t), "deploy")
	root := guest.NewRoot(t)
	root.AddPrograms("/lib/systemd/systemd", "systemctl", "setpriv", "perl")
	const executor = "/lib/systemd/systemd-executor"
	if _, err := os.Stat(executor); err == nil { // since systemd 255
		root.AddPrograms(executor)
	}
	root.Add(units+"brood.service", filepath.Join(deploy, "brood.service"))
	root.Add("/root/reap.conf", filepath.Join(deploy, "brood-reap.conf"))
	root.WriteFile("/etc/os-release", "ID=guest\n")
	root.WriteFile("/etc/machine-id", "0123456789abcdef0123456789abcdef\n")
	root.WriteFile("/etc/default/brood", "BROOD_FLAGS=--metrics-addr 127.0.0.1:9477 --reap-every 2s\n")
	for _, target := range []string{"sysinit", "basic"} {
		root.WriteFile(units+target+".target", "[Unit]\nDefaultDependencies=no\n")
	}
	// There is no journal, and only the watchdog's time is changed.
	root.WriteFile(units+"brood.service.d/guest.conf", "[Service]\nStandardOutput=append:/tmp/log\nWatchdogSec=9\n")
	root.WriteFile(units+"test.service",
		"[Unit]\nDefaultDependencies=no\n[Service]\nStandardOutput=null\nExecStart="+guest.RunScript+"\n")

	result := guest.Machine{
		Kernel: "6.12", CPUs: 2, Root: root, Timeout: 8 * time.Minute, Init: "/lib/systemd/systemd --unit=test.service",
	}.Run(t, underSystemd)
	if t.Log("\n" + result.Output); result.Status != 0 {
		t.Errorf("the script failed; the console:\n%s", result.Console)
	}
}

const underSystemd = `
set -ex
trap 'grep -E "^(\{|brood:)" /tmp/log' EXIT
user() { /usr/bin/setpriv --reuid 1000 --regid 1000 --clear-groups "$@"; }
property() { systemctl show --value -p "$1" brood; }
capabilities() { awk '/^CapEff/ { print $2 }' "/proc/$(property MainPID)/status"; }

# Only a unit that has said it is ready lets this return.
systemctl start brood
[ "$(capabilities)" = 000000c000080004 ]
user brood run --require-complete --json /tmp/run.json -- sh -c '/usr/bin/true; /usr/bin/true; :'
grep '"processes": 3,' /tmp/run.json
user sh -ec 'brood job start --id hooked; sleep 600 & brood job stop --id hooked --grace 0 --kill-leaks; :'

# Through its hardening, it can still judge another user's orphan. Only a
# driver that listens counts as one, so Perl hands it a socket.
mkdir /tmp/bin
cat /usr/bin/sleep >/tmp/bin/chromedriver
chmod 755 /tmp/bin /tmp/bin/chromedriver
user sh -c 'perl -e "$0" &' '$^F = 9; socket(S, 2, 1, 0) && listen(S, 1) && exec "/tmp/bin/chromedriver", 600; die $!'
until wget -qO- http://127.0.0.1:9477/metrics | grep '^brood_leaked_trees 1'; do sleep 1; done

# The watchdog is fed, and ends an agent that is stuck.
first=$(property MainPID)
sleep 12
[ "$(property NRestarts)" = 0 ]
kill -STOP "$first"
until [ "$(property NRestarts)" = 1 ] && systemctl -q is-active brood; do sleep 1; done
user brood job show --id hooked

cp /root/reap.conf /etc/systemd/system/brood.service.d
systemctl daemon-reload
systemctl restart brood
[ "$(capabilities)" = 000000c000080024 ]
until grep '"message":"orphaned tree"' /tmp/log; do sleep 2; done
if grep unreadable /tmp/log; then exit 1; fi
systemctl stop brood
[ "$(property Result)" = success ]
`
