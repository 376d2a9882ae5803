package digest

import (
	"cmp"
	"slices"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Ending is the state of a job when it was stopped, or else when its open report
// was made. It is empty for a job that ran to its end.
type Ending struct {
	// Marks lists the open marks, the newest first. What is the name of each.
	Marks Section
	// Running lists the live processes by their memory, and Listening those that had ports open.
	Running, Listening Section
	// Output names the processes that held the job's output pipe, if any did and no chain of waits says more.
	Output string
}

// HowStopped returns words to follow the name of a stopped job, such as "timed out".
// They hold no text from the report.
func HowStopped(s *report.Stopped) string {
	switch s.Cause {
	case report.StoppedByMemory:
		return "was stopped for its memory"
	case report.StoppedByTimeout:
		return "timed out"
	case report.StoppedByCancel:
		return "was cancelled"
	case report.StoppedBySignal:
		if s.To == report.ToCaller {
			return "was cancelled"
		}
		if s.To == report.ToMember {
			return "was interrupted by " + signalName(s.Signal) + " to one of its processes"
		}
		return "was interrupted by " + signalName(s.Signal)
	}
	return "was stopped"
}

// WhyStopped says what stopped a job, and what the job held then.
func WhyStopped(s *report.Stopped) string {
	why := cmp.Or(string(s.Cause), "no cause was recorded")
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
	case report.StoppedByCancel:
		why = "the runner cancelled the job"
	case report.StoppedBySignal:
		why = whoGot(s)
	}
	if s.MemoryBytes != nil {
		why += ", with " + text.Bytes(*s.MemoryBytes) + " in use"
	}
	return why
}

// whoGot says who got the signal that stopped a job, and from whom.
func whoGot(s *report.Stopped) string {
	words := "brood received "
	switch s.To {
	case report.ToBrood:
	case report.ToCommand:
		words = "the command received "
	case report.ToMember:
		words = "a process of the job received "
	case report.ToCaller:
		words = "the process that waited for brood died of "
	}
	words += signalName(s.Signal)
	if s.Sender != nil {
		words += " from " + s.Sender.Title()
	}
	return words
}

// WhyOpen explains an open report. The report does not say whether a later one follows.
const WhyOpen = "the job had not ended when this report was made. If it is the last one, brood was killed"

func signalName(number *int) string {
	if number == nil {
		return "a signal"
	}
	return report.SignalName(*number)
}

func (b builder) ending() Ending {
	if !b.Job.Interrupted() {
		return Ending{}
	}
	marks := b.OpenMarks()
	if stopped := b.Job.Stopped; stopped != nil {
		marks = slices.Clone(stopped.Marks)
	}
	slices.Reverse(marks)
	tests := b.runningTests()
	openMarks := list(marks, b.limit, func(name string) Entry { return b.openMark(name, tests.workerOf(name)) })
	openMarks.Noun = b.index.Noun(marks...)
	running := b.running()
	hasNoPorts := func(p *report.Process) bool { return len(now(p).Ports) == 0 }
	listening := slices.DeleteFunc(slices.Clone(running), hasNoPorts)
	hasChains := len(Stuck(b.Report)) > 0
	ending := Ending{
		Marks: openMarks,
		Running: b.withShared(list(running, b.limit, func(p *report.Process) Entry {
			if _, isWorker := tests.byWorker[p.ID]; isWorker && hasChains {
				return runningEntry(p, "") // Its test has been named twice already.
			}
			return runningEntry(p, tests.testOf(p))
		})),
		Listening: list(listening, b.limit, func(p *report.Process) Entry {
			return processEntry(p, nil, listensOn(now(p).Ports))
		}),
	}
	// Most who hold the pipe have only inherited it. A chain says who is at fault.
	if !hasChains {
		ending.Output = outputHolders(running)
	}
	return ending
}

// openMark gives the time for which a mark had been open, its pace, and its worker unless that is nil.
func (b builder) openMark(name string, worker *report.Process) Entry {
	at := b.Job.LastMoment()
	entry := Entry{What: name}
	if i := slices.IndexFunc(b.Marks, func(m report.Mark) bool { return m.Name == name }); i >= 0 {
		for _, s := range b.Marks[i].Spans {
			if s.Started <= at && at <= s.Ended {
				entry = timedEntry(name, new(at-s.Started), s.Timing)
			}
		}
	}
	if worker != nil {
		entry.Detail = "on " + worker.TitleWithPID()
	}
	return entry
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
		byNow := report.HeavierFirst(now(x).PrivateBytes, now(y).PrivateBytes)
		return cmp.Or(byNow, report.HeavierFirst(x.PeakPrivateBytes, y.PeakPrivateBytes))
	})
	return running
}

func runningEntry(p *report.Process, test string) Entry {
	size := now(p).PrivateBytes
	inTest := around(`in "`, test, `"`)
	if size == nil && p.PeakPrivateBytes != nil {
		return processEntry(p, nil, "peaked at "+text.Bytes(*p.PeakPrivateBytes), inTest)
	}
	return processEntry(p, size, inTest)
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
	if !IsNotable(shared) {
		return running
	}
	running.Entries = append(running.Entries, Entry{Bytes: shared, What: "shared memory"})
	running.Total++
	sortEntries(running.Entries)
	running.Entries = running.Entries[:min(len(running.Entries), b.limit)]
	return running
}
