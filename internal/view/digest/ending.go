package digest

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Ending is how a job stood when it was stopped, or else when its open report
// was made. It is empty for a job that ran to its end.
type Ending struct {
	// Marks were open, and the newest is first.
	Marks Section
	// Running held the memory, and Listening the ports.
	Running, Listening Section
	// Output names the processes that held the job's output pipe, if any did.
	Output string
}

// Interrupted reports whether the report shows a job that did not run to its end.
func Interrupted(r *report.Report) bool { return r.Job.Stopped != nil || r.Job.Open }

// HowStopped continues the name of a job that was stopped: "timed out". It holds
// no text from the report.
func HowStopped(s *report.Stopped) string {
	switch s.Cause {
	case report.StoppedByMemory:
		return "was stopped for its memory"
	case report.StoppedByTimeout:
		return "timed out"
	case report.StoppedBySignal:
		return "was interrupted by " + signalName(s.Signal)
	}
	return "was stopped"
}

// WhyStopped says what made brood stop a job, and what the job held then.
func WhyStopped(s *report.Stopped) string {
	why := report.Shorten(cmp.Or(string(s.Cause), "no cause was recorded"), 48)
	switch s.Cause {
	case report.StoppedByMemory:
		why = "memory passed --stop-at"
		if s.LevelBytes != nil {
			why += " " + text.Bytes(*s.LevelBytes)
		}
	case report.StoppedByTimeout:
		why = "the job ran past --timeout"
		if s.Timeout != nil {
			why += " " + s.Timeout.String()
		}
	case report.StoppedBySignal:
		why = "brood received " + signalName(s.Signal)
	}
	if s.MemoryBytes != nil {
		why += ", with " + text.Bytes(*s.MemoryBytes) + " in use"
	}
	return why
}

// WhyOpen explains an open report. The report cannot tell whether a later one follows.
const WhyOpen = "the job had not ended when this report was made. If it is the last one, brood was killed"

func signalName(number *int) string {
	if number == nil {
		return "a signal"
	}
	return cmp.Or(unix.SignalName(syscall.Signal(*number)), fmt.Sprint("signal ", *number))
}

func (b builder) ending() Ending {
	if !Interrupted(b.Report) {
		return Ending{}
	}
	marks := b.OpenMarks()
	if stopped := b.Job.Stopped; stopped != nil {
		marks = slices.Clone(stopped.Marks)
	}
	slices.Reverse(marks)
	running := b.running()
	listening := slices.DeleteFunc(slices.Clone(running), func(p *report.Process) bool { return len(now(p).Ports) == 0 })
	return Ending{
		Marks:   list(marks, b.limit, func(name string) Entry { return Entry{What: report.Shorten(name, 300)} }),
		Running: b.withShared(list(running, b.limit, runningEntry)),
		Listening: list(listening, b.limit, func(p *report.Process) Entry {
			return processEntry(p, nil, listensOn(now(p).Ports))
		}),
		Output: outputHolders(running),
	}
}

// running returns the members that were alive, by what they held then.
func (b builder) running() []*report.Process {
	alive := func(p *report.Process) bool { return p.Exit == nil }
	if stopped := b.Job.Stopped; stopped != nil {
		ids := map[string]bool{}
		for _, id := range stopped.Running {
			ids[id] = true
		}
		alive = func(p *report.Process) bool { return ids[p.ID] }
	}
	var running []*report.Process
	for i := range b.Processes {
		if p := &b.Processes[i]; alive(p) {
			running = append(running, p)
		}
	}
	slices.SortStableFunc(running, func(x, y *report.Process) int {
		return cmp.Or(report.HeavierFirst(now(x).PrivateBytes, now(y).PrivateBytes), report.HeavierFirst(x.PeakPrivateBytes, y.PeakPrivateBytes))
	})
	return running
}

func runningEntry(p *report.Process) Entry {
	size := now(p).PrivateBytes
	if size == nil && p.PeakPrivateBytes != nil {
		return processEntry(p, nil, "peaked at "+text.Bytes(*p.PeakPrivateBytes))
	}
	return processEntry(p, size)
}

// withShared ranks the job's shared memory among its processes, because none
// of them shows what the job put in tmpfs.
func (b builder) withShared(running Section) Section {
	shared := b.Totals.SharedBytes
	if stopped := b.Job.Stopped; stopped != nil {
		shared = nil
		if sample := b.SampleAt(stopped.At); sample != nil {
			shared = sample.SharedBytes
		}
	}
	if shared == nil || *shared < leastLeft {
		return running
	}
	running.Entries = append(running.Entries, Entry{Bytes: shared, What: "shared memory"})
	running.Total++
	sortEntries(running.Entries)
	running.Entries = running.Entries[:min(len(running.Entries), b.limit)]
	return running
}
