//go:build matrix

package matrix

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit/guest"
	"github.com/brood/brood/internal/text"
)

// TestAReportOutlivesEveryOOMKill gives brood no flag but --json and --checkpoint.
func TestAReportOutlivesEveryOOMKill(t *testing.T) {
	t.Parallel()
	// Each job fills its limit in about a second of the guest's clock, so brood's speed by that clock must not vary.
	machine := guest.Machine{
		Kernel: "6.12", CPUs: 2, MemoryMiB: 512, CountsInstructions: true, Root: guest.NewRoot(t), Timeout: 10 * time.Minute,
	}
	machine.Root.AddPrograms("setpriv")
	result := machine.Run(t, oomKills)
	if result.Status != 0 {
		t.Fatalf("status %d:\n%s", result.Status, result.Output)
	}
	runs := strings.Split(result.Output, "\n=== ")[1:]
	if len(runs) != 10 {
		t.Fatalf("%d runs:\n%s", len(runs), result.Output)
	}
	for _, run := range runs {
		head, document, _ := strings.Cut(run, "\n")
		name, kills, _ := strings.Cut(head, " kills=")
		t.Run(name, func(t *testing.T) {
			r, err := report.Read(strings.NewReader(document))
			if err != nil || kills == "0" {
				t.Fatalf("%s OOM kills, and %v:\n%s", kills, err, document)
			}
			heaviest, _ := r.Heaviest(1, func(*report.Process) bool { return true })
			if len(heaviest) == 0 || heaviest[0].Name != "scenario" {
				t.Errorf("the heaviest process is not named:\n%s", document)
			}
			t.Logf("open: %t, private peak: %s, OOM kills: %d", r.Job.Open, text.MaybeBytes(r.Totals.PeakPrivateBytes),
				r.Totals.OOMKilled)
			// Root is the last to die, and so sees the end. But no kill frees tmpfs, so there
			// its turn can come too, and the report from the warning must show the cause.
			if name == "root/tmpfs" {
				if shared := r.Totals.PeakSharedBytes; shared == nil || *shared < *r.Host.RoomBytes*8/10 {
					t.Errorf("the report does not show what filled the cgroup:\n%s", document)
				}
			} else if strings.HasPrefix(name, "root") && (r.Job.Open || r.Totals.OOMKilled == 0) {
				t.Errorf("brood did not report the kill:\n%s", document)
			}
			scope := map[bool]string{true: report.HostScope, false: report.CgroupScope}[name == "root/host"]
			if strings.HasPrefix(name, "root") {
				i := slices.IndexFunc(r.Deaths, func(d report.Death) bool { return d.Cause != report.OOM || d.Scope != scope })
				if i >= 0 {
					t.Errorf("a death is %+v, want the scope %s", r.Deaths[i], scope)
				}
			}
			if name == "user/one" && (r.Job.Open || r.Totals.OOMKilled != 1) {
				t.Errorf("polling did not learn of the kill:\n%s", document)
			}
		})
	}
}

// Root's jobs run under BPF, and the plain user's under procfs. Each job ends at its first kill.
const oomKills = `
cd /tmp
cgroups=/sys/fs/cgroup
echo +memory >$cgroups/cgroup.subtree_control
kills() { awk '$1 == "oom_kill" { print $2 }' /proc/vmstat; }

try() {
	name=$1 limit=$2 whole=$3
	shift 3
	group=$(mktemp -d -p $cgroups) && chmod 755 $group
	echo $limit >$group/memory.max
	echo $whole >$group/memory.oom.group
	before=$(kills)
	sh -c 'echo 0 >$0/cgroup.procs && exec "$@"' $group $as \
		brood run --json report.json --checkpoint 1s -- "$BROOD_SCENARIO" "$@" >log 2>&1
	echo 1 >$group/cgroup.kill
	printf '\n=== %s kills=%d\n' $who/$name $(($(kills) - before))
	cat report.json || cat log
	rm -f report.json /dev/shm/filler
}

for who in root user; do
	[ $who = root ] || as='setpriv --reuid 1000 --regid 1000 --clear-groups'
	try one 96M 0 grow 200 10
	try group 96M 1 grow 200 10
	try tmpfs 96M 0 grow_file 200 10 /dev/shm/filler
	try many 96M 0 grow_forks 200 10
	try host max 0 grow 600 1
done 2>/dev/null
`
