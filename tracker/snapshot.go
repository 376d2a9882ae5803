package tracker

import (
	"maps"
	"slices"

	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/evidence"
	"github.com/brood/brood/internal/track/model/memory"
)

// Snapshot is the state of a tree at one moment. The caller may keep and modify it.
type Snapshot struct {
	// Complete says that nothing was missed. If not, Reasons says why.
	Complete bool
	Reasons  []string

	// Processes lists the running and the finished processes, oldest first. Total also counts those that were left
	// out because of [Options.MaxProcesses].
	Processes []Process
	Total     int
	Browsers  []Browser

	// Peak is the highest that each sum has been at one instant. It leaves out
	// shared memory, which [Tracker.Usage] has.
	Peak *Memory
	// Now is the sum over the running processes, with shared pages counted for each. It is nil if none is running.
	Now *Memory
}

// Browser is a browser's main process with all that it started.
type Browser struct {
	Root      ID
	Processes int
	Peak      *Memory
}

func snapshotOf(from *engine.Snapshot) *Snapshot {
	reasons, _ := evidence.Gaps(from)
	s := &Snapshot{
		Complete: len(reasons) == 0, Reasons: reasons,
		Processes: make([]Process, len(from.Processes)), Total: from.Total, Peak: peakOf(from.Peak),
	}
	// SumMemory would prefer PSS, so it gets readings without that.
	withoutPSS := engine.Snapshot{Readings: map[event.ID]engine.Reading{}}
	for i := range from.Processes {
		p := processOf(&from.Processes[i])
		if of := &from.Processes[i]; of.Timed {
			p.Waits = timingOf(from, of.Time, from.Lifetime(of)).Waits
		}
		if reading, ok := from.Readings[p.ID.id]; ok {
			p.Now = memoryOf(reading.RSS, reading.Private)
			withoutPSS.Readings[p.ID.id] = engine.Reading{RSS: reading.RSS, Private: reading.Private}
		}
		s.Processes[i] = p
	}
	rss, private, _ := withoutPSS.SumMemory(slices.Collect(maps.Keys(withoutPSS.Readings)))
	s.Now = memoryOf(rss, private)
	for _, b := range from.Browsers {
		s.Browsers = append(s.Browsers, Browser{Root: ID{b.Root}, Processes: b.Processes, Peak: peakOf(b.Peak)})
	}
	return s
}

func peakOf(peak memory.Peak) *Memory {
	if !peak.Known {
		return nil
	}
	return &Memory{RSS: peak.RSS, Private: peak.Private}
}

func memoryOf(rss, private *uint64) *Memory {
	if rss == nil || private == nil {
		return nil
	}
	return &Memory{RSS: *rss, Private: *private}
}
