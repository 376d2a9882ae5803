package tracker_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
	"github.com/brood/brood/tracker"
)

// crowd works alone and prints its times. After a line of input, three of its children work on one CPU, and it prints
// its times again. Each works until the kernel has counted 300 ms for it.
const crowd = `exec bash -c '
	work() {
		while read -ra stat <"/proc/$BASHPID/stat"; ((stat[13] + stat[14] < 30)); do
			for ((i = 0; i < 500; i++)); do :; done
		done
	}
	work
	allowed=$(taskset -p $$) && mask=0x${allowed##* }
	taskset -p "$(printf %x $((mask & -mask)))" $$ >/dev/null
	times && read -r _
	work & work & work & wait
	times && read -r _'`

func (s *shell) readTimes(t *testing.T) time.Duration {
	own, err1 := s.output.ReadString('\n')
	children, err2 := s.output.ReadString('\n')
	must(t, errors.Join(err1, err2))
	return broodtest.ShellTimes(t, own+children)
}

func TestTimeCountsFromFollow(t *testing.T) {
	testkit.NeedProgram(t, "bash")
	eachSource(t, func(t *testing.T, opts tracker.Options) {
		sh := newShell(t, crowd)
		must(t, sh.Start())
		before := sh.readTimes(t)
		tr, err := tracker.Follow(sh.Process.Pid, opts)
		must(t, err)
		defer tr.Close()
		_, err = io.WriteString(sh.input, "\n")
		must(t, err)
		truth := sh.readTimes(t) - before
		snapshot(t, tr) // Polling would miss what the root has reaped just before its end.
		sh.end()

		var starved int
		for {
			p, err := tr.Next(t.Context())
			if errors.Is(err, io.EOF) {
				break
			}
			must(t, err)
			if p.Adopted && *p.CPU > truth/6 {
				t.Errorf("the root has used %v since it was adopted", *p.CPU)
			}
			if !p.Adopted && p.Waits != nil && p.Waits.Pace == tracker.Starved && p.Waits.Total > *p.CPU {
				starved++
			}
		}
		if last := snapshot(t, tr).Processes[3]; starved != 3 || last.Waits == nil || last.Waits.Pace != tracker.Starved {
			t.Errorf("%d of 3 exits are starved, and in the snapshot the last has %+v", starved, last.Waits)
		}

		u, err := tr.Usage()
		must(t, err)
		if off := (u.Time.CPU - truth).Abs(); off > truth/20+30*time.Millisecond {
			t.Errorf("the tree has used %v, want %v", u.Time.CPU, truth)
		}
		// Other tests can be the greater part of the load.
		hasCause := u.CPUs.Cause == tracker.OwnWork || u.CPUs.Cause == tracker.Neighbours
		if !hasCause || *u.CPUs.Available != 1 || u.Time.Waits.Total < truth {
			t.Errorf("its CPUs are %+v, and its waits %+v", u.CPUs, u.Time.Waits)
		}
		if again, err := tr.Usage(); err != nil || again.Duration != u.Duration {
			t.Errorf("the tree has ended after %v, and then after %+v: %v", u.Duration, again, err)
		}
	})
}
