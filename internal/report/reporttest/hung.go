package reporttest

import (
	"fmt"
	"math/rand/v2"

	"github.com/brood/brood/internal/report"
)

// Hung builds the report of an open job at which brood has looked after 60 s. A process's PID is its number, from 1.
type Hung struct{ report.Report }

// NewHung returns a job without processes.
func NewHung() *Hung {
	return &Hung{report.Report{Job: report.Job{Open: true, Duration: 60_000, Root: "p1"}}}
}

// Add adds a waiting process that began at some second, and returns it until the next call. A parent of 0 is none.
func (h *Hung) Add(name string, parent int, second float64, waits ...report.Wait) *report.Process {
	pid := len(h.Processes) + 1
	p := report.Process{
		ID: fmt.Sprint("p", pid), PID: pid, Program: &report.Program{Name: name}, Started: report.Millis(second * 1000),
		Now: &report.Now{Activity: report.Activity{State: report.StateWaiting, Waits: append([]report.Wait{}, waits...)}},
	}
	if parent != 0 {
		p.Parent = new(fmt.Sprint("p", parent))
	}
	h.Processes = append(h.Processes, p)
	return &h.Processes[pid-1]
}

// AddEnded adds a process that exited 0 a tenth of a second after its start.
func (h *Hung) AddEnded(name string, parent int, second float64) {
	p := h.Add(name, parent, second)
	p.Now = nil
	p.Exit = &report.Exit{Code: new(0), At: new(p.Started + 100)}
}

// AddBusy adds a process that uses some CPUs.
func (h *Hung) AddBusy(name string, parent int, second, cpus float64) *report.Process {
	p := h.Add(name, parent, second)
	p.Now.Activity = report.Activity{State: report.StateBusy, CPUs: &cpus}
	return p
}

// Test adds a test that a worker ran between two seconds. One that lasts to the 60th still runs.
func (h *Hung) Test(name string, worker int, from, to float64) *report.Mark {
	span := report.Span{
		Started: report.Millis(from * 1000), Ended: report.Millis(to * 1000), Process: new(fmt.Sprint("p", worker)),
	}
	h.Marks = append(h.Marks, report.Mark{Name: name, Kind: report.TestMark, Spans: []report.Span{span}})
	return &h.Marks[len(h.Marks)-1]
}

// Blocked returns a wait that blocks a process's first thread.
func Blocked(on report.WaitKind, detail string, pids ...int) report.Wait {
	return report.Wait{On: on, Detail: detail, PIDs: pids, Main: true}
}

// Polled returns a wait of an event loop.
func Polled(on report.WaitKind, detail string, pids ...int) report.Wait {
	return report.Wait{On: on, Detail: detail, PIDs: pids, Main: true, Polled: true}
}

// RandomHung returns a job whose parents, waits and tests are arbitrary, and may name what does not exist.
func RandomHung(random *rand.Rand) *Hung {
	kinds := []report.WaitKind{
		report.OnChild, report.OnPipeRead, report.OnPipeWrite, report.OnLock, report.OnConnection, report.OnListener,
		report.OnInput, report.OnDisk, report.OnTimer, report.OnThread, "of a later release",
	}
	states := []report.State{report.StateWaiting, report.StateWaiting, report.StateBusy, report.StateSuspended, ""}
	h := NewHung()
	count := random.IntN(20)
	anyPID := func() int { return random.IntN(count + 2) }
	toss := func() bool { return random.IntN(2) == 0 }
	for range count {
		if random.IntN(6) == 0 {
			h.AddEnded("ended", anyPID(), 60*random.Float64())
			continue
		}
		p := h.Add("live", anyPID(), 60*random.Float64())
		p.Now.State = states[random.IntN(len(states))]
		for range random.IntN(4) {
			p.Now.Waits = append(p.Now.Waits, report.Wait{
				On: kinds[random.IntN(len(kinds))], Detail: []string{"", report.Stdin, "/a", ":80"}[random.IntN(4)],
				PIDs: []int{anyPID(), anyPID()}[:random.IntN(3)], Main: toss(), Polled: toss(), Unanswered: toss(),
			})
		}
		switch random.IntN(10) {
		case 0:
			p.Browser = new(fmt.Sprint("p", anyPID()))
		case 1:
			p.Now = nil
		}
	}
	for i := range random.IntN(5) {
		h.Test(fmt.Sprint("test ", i), anyPID(), 60*random.Float64(), 60)
	}
	return h
}
