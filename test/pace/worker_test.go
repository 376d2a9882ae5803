package pace_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestMain(m *testing.M) { broodtest.Main(m, map[string]func([]string) error{"worker": runSteps}) }

// worker returns the command line of a process that runs each step as a test of that name. A step is "KIND AMOUNT",
// and can have more words.
func worker(t *testing.T, steps ...string) []string {
	return broodtest.Helper(t, "worker", append([]string{testkit.Brood(t)}, steps...)...)
}

// A truth is what a worker has measured of one step, or with the name "" of its whole life. CPU has its children.
type truth struct {
	Name      string
	CPU, Wall time.Duration
}

var kinds = map[string]func(amount int) error{
	"compute": func(millis int) error {
		for until := ownCPU() + time.Duration(millis)*time.Millisecond; ownCPU() < until; {
			for range 100_000 {
				spins++
			}
		}
		return nil
	},
	"sleep": func(millis int) error {
		time.Sleep(time.Duration(millis) * time.Millisecond)
		return nil
	},
	// A stopped process has work, but does not wait for a CPU.
	"stop": func(millis int) error {
		const script = `kill -STOP $PPID; sleep "$0"; kill -CONT $PPID`
		return exec.Command("sh", "-c", script, fmt.Sprint(float64(millis)/1000)).Run()
	},
	"processes": func(count int) error {
		return exec.Command("sh", "-ec", `for _ in $(seq "$0"); do /bin/true; done`, strconv.Itoa(count)).Run()
	},
	"threads": func(count int) error {
		for range count {
			done := make(chan bool)
			go func() {
				runtime.LockOSThread() // So the thread ends with the goroutine.
				close(done)
			}()
			<-done
		}
		return nil
	},
}

var spins int

func runSteps(args []string) error {
	brood, steps := args[0], args[1:]
	out := json.NewEncoder(os.Stdout)
	for _, step := range steps {
		var kind string
		var amount int
		if _, err := fmt.Sscan(step, &kind, &amount); err != nil {
			return err
		}
		if err := exec.Command(brood, "mark", "--kind", "test", step).Run(); err != nil {
			return err
		}
		start, before := time.Now(), allCPU()
		if err := kinds[kind](amount); err != nil {
			return err
		}
		if err := out.Encode(truth{step, allCPU() - before, time.Since(start)}); err != nil {
			return err
		}
	}
	if err := exec.Command(brood, "mark", "--end").Run(); err != nil {
		return err
	}
	return out.Encode(truth{CPU: allCPU()})
}

func ownCPU() time.Duration { return usageOf(unix.RUSAGE_SELF) }
func allCPU() time.Duration { return ownCPU() + usageOf(unix.RUSAGE_CHILDREN) }

func usageOf(who int) time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// truths returns what the workers have printed, by name. Their whole lives are added up.
func truths(t *testing.T, output string) map[string]truth {
	all := map[string]truth{}
	for line := range strings.Lines(output) {
		var measured truth
		if err := json.Unmarshal([]byte(line), &measured); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		measured.CPU += all[measured.Name].CPU
		all[measured.Name] = measured
	}
	return all
}
