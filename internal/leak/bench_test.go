package leak

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// BenchmarkScan compares a scan, and the whole of `brood leaks`, with ps. A scan reads only the stat file of a
// process that has an owner, and also the command line of an orphan.
//
//	go test ./internal/leak -run '^$' -bench Scan -exec 'unshare --pid --fork --mount-proc'
func BenchmarkScan(b *testing.B) {
	if pids, _ := procfs.Default().PIDs(); os.Getpid() != 1 || len(pids) != 1 {
		b.Skip("needs to be alone in a PID namespace: add -exec 'unshare --pid --fork --mount-proc'")
	}
	brood, ps := testkit.Brood(b), testkit.NeedProgram(b, "ps")
	for _, kind := range []string{"owned", "orphans"} {
		for _, n := range []int{500, 1000, 2000, 4000} {
			b.Run(fmt.Sprintf("%s=%d", kind, n), func(b *testing.B) {
				populate(b, n, kind == "orphans")
				measure := func(name string, once func() error) {
					b.Run(name, func(b *testing.B) {
						before := cpuTime()
						for b.Loop() {
							if err := once(); err != nil {
								b.Fatal(err)
							}
						}
						b.ReportMetric((cpuTime()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
					})
				}
				measure("scan", func() error { _, err := Scan(b.Context(), Options{}); return err })
				measure("brood", func() error { return exec.Command(brood, "leaks", "--socket", os.DevNull+"/none").Run() })
				measure("ps", func() error { return exec.Command(ps, "-eo", "pid,ppid,rss,args").Run() })
			})
		}
	}
}

// cpuTime returns the CPU time of this process and its exited children, which a busy machine disturbs less than
// wall time.
func cpuTime() (total time.Duration) {
	for _, who := range []int{unix.RUSAGE_SELF, unix.RUSAGE_CHILDREN} {
		var usage unix.Rusage
		_ = unix.Getrusage(who, &usage) // This cannot fail with these arguments.
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// populate starts n sleepers: as children of init, or two levels below it, as a
// CI runner's workers are.
func populate(b *testing.B, n int, orphans bool) {
	script := "i=0; while [ $((i+=1)) -le " + strconv.Itoa(n) + " ]; do sleep 900 & done"
	if !orphans {
		script = "sleep 900 & (" + script + "; wait) & wait"
	}
	shell := exec.Command("sh", "-c", script)
	if err := shell.Start(); err != nil {
		b.Fatal(err)
	}
	proc := procfs.Default()
	b.Cleanup(func() {
		pids, _ := proc.PIDs()
		for _, pid := range pids[1:] { // The benchmark started every other process in this namespace.
			_ = unix.Kill(pid, unix.SIGKILL)
		}
		_ = shell.Wait()
		for {
			if _, err := unix.Wait4(-1, nil, 0, nil); errors.Is(err, unix.ECHILD) {
				return
			}
		}
	})
	testkit.Eventually(b, "the sleepers", func() bool {
		pids, _ := proc.PIDs()
		return len(pids) > n && !slices.ContainsFunc(pids[1:], func(pid int) bool {
			stat, _ := proc.Stat(pid)
			return stat.State != 'S' && !stat.Ended()
		})
	})
}
