package tracker

import (
	"maps"
	"slices"

	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/evidence"
	"github.com/brood/brood/internal/track/model"
)

// Snapshot is a tree at one moment. It belongs to the caller.
type Snapshot struct {
	// Complete says that nothing was missed. If not, Reasons says why.
	Complete bool
	Reasons  []string

	// Processes holds the running and the finished, oldest first. Total also
	// counts those beyond [Options.MaxProcesses].
	Processes []Process
	Total     int
	Browsers  []Browser

	// Peak is the highest that each sum has been at one instant. It leaves out
	// shared memory, which [Tracker.Usage] has.
	Peak *Memory
	// Now adds up the running processes, each in full. It is nil if none runs.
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
	inFull := engine.Snapshot{Readings: map[event.ID]engine.Reading{}}
	for i := range from.Processes {
		p := processOf(&from.Processes[i])
		if reading, ok := from.Readings[p.ID.id]; ok {
			p.Now, p.CPU = memoryOf(reading.RSS, reading.Private), new(reading.CPU)
			inFull.Readings[p.ID.id] = engine.Reading{RSS: reading.RSS, Private: reading.Private}
		}
		s.Processes[i] = p
	}
	rss, private, _ := inFull.Held(slices.Collect(maps.Keys(inFull.Readings)))
	s.Now = memoryOf(rss, private)
	for _, b := range from.Browsers {
		s.Browsers = append(s.Browsers, Browser{Root: ID{b.Root}, Processes: b.Processes, Peak: peakOf(b.Peak)})
	}
	return s
}

func peakOf(peak model.Peak) *Memory {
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
