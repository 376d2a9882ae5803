package tracker

import (
	"time"

	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/evidence"
	"github.com/brood/brood/internal/track/model/memory"
)

// Usage is the memory and the time that a tree has used. Each physical page is counted once. The caller may keep and
// modify it. Later versions may add fields.
type Usage struct {
	// Complete and Reasons are as in a [Snapshot].
	Complete bool
	Reasons  []string
	// Sampled says that copied pages and shared memory come from samples of PSS, which can miss a peak. That is the
	// case under [Options.Poll], and on kernels that refuse the hook that counts physical pages.
	Sampled bool

	// Peak is the whole tree's, and nil if its shared memory is unknown.
	Peak *Peaks
	// Lower and Upper are the range in which the true peak of memory lies. Lower is what the tree certainly held at one
	// instant. It can be known when Peak is not, and is nil if nothing was measured. Upper is what the tree cannot have
	// exceeded. It is nil if nothing bounds it, as when Sampled is true or Complete is false.
	Lower, Upper *uint64
	// Doubts has a clause for each cause of a wide range, and is empty if the range is within 2% or 8 MiB. A clause can
	// hold a process's name, which is arbitrary bytes.
	Doubts []string
	// Shared is the shared memory now. Once the tree has ended, that is what it
	// left in tmpfs. It is nil if Sampled.
	Shared *uint64
	// Browsers holds the known peaks of the browsers, by [Browser.Root].
	Browsers map[ID]Peaks

	// Duration is the wall time up to the call, or to the tree's last exit.
	Duration time.Duration
	// Time is the whole tree's, and BrowserTimes has each browser's, by [Browser.Root].
	Time         Timing
	BrowserTimes map[ID]Timing
	CPUs         CPUs
}

// Peaks is the highest that each sum has been. The three can be from different moments. Later versions may add
// fields.
type Peaks struct {
	// Memory is private and shared memory at one instant.
	Memory uint64
	// Private is anonymous memory plus swap.
	Private uint64
	// Shared is the pages of tmpfs, memfds, shared anonymous mappings and System V segments that the processes have
	// allocated.
	Shared uint64
}

// Usage returns the peaks of private and shared memory, and the times, up to the call. It costs as much as a
// [Tracker.Snapshot].
func (t *Tracker) Usage() (*Usage, error) {
	s, err := t.job.Snapshot()
	if err != nil {
		return nil, err
	}
	u := usageOf(s)
	u.addTimes(s)
	return u, nil
}

func usageOf(from *engine.Snapshot) *Usage {
	reasons, _ := evidence.Gaps(from)
	u := &Usage{Complete: len(reasons) == 0, Reasons: reasons, Sampled: from.Sampling != nil, Browsers: map[ID]Peaks{}}
	if !from.Peak.Known {
		return u
	}
	peak := evidence.PeakRange(from)
	u.Lower = &peak.Lower
	u.Upper = peak.Upper
	u.Doubts = peak.Doubts
	if !from.SharedKnown() {
		return u
	}
	u.Peak = new(peaksOf(from.Peak))
	if !u.Sampled {
		u.Shared = new(from.Shared)
	}
	for _, b := range from.Browsers {
		if b.Peak.Known {
			u.Browsers[ID{b.Root}] = peaksOf(b.Peak)
		}
	}
	return u
}

func peaksOf(peak memory.Peak) Peaks {
	return Peaks{Memory: peak.Memory, Private: peak.Private, Shared: peak.Shared}
}
