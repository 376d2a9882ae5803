package digest

import "github.com/brood/brood/internal/report"

// runningTests ties the marks that were open at a job's last moment to their processes.
type runningTests struct {
	index *report.Index
	// byWorker has the newest mark of each worker, and byName the newest of each name.
	byWorker, byName map[string]report.RunningMark
}

func (b builder) runningTests() runningTests {
	tests := runningTests{b.index, map[string]report.RunningMark{}, map[string]report.RunningMark{}}
	for _, mark := range b.RunningMarks(b.Job.LastMoment()) {
		if mark.Worker != "" {
			tests.byWorker[mark.Worker] = mark
			tests.byName[mark.Name] = mark
		}
	}
	return tests
}

// workerOf returns the process that runs a mark, or nil. The only step of a script needs no worker beside it.
func (t runningTests) workerOf(name string) *report.Process {
	mark, isRunning := t.byName[name]
	if !isRunning || t.isOnlyStep(mark) {
		return nil
	}
	return t.index.Process(mark.Worker)
}

// testOf names the running mark that a process works for: as its worker, as that one's browser, or since the mark has
// started it. What an earlier test has left running works for none.
func (t runningTests) testOf(p *report.Process) string {
	const generations = 32 // A damaged report can have a cycle.
	ancestor := p
	for range generations {
		if mark, isWorker := t.byWorker[ancestor.ID]; isWorker {
			if t.isOnlyStep(mark) || ancestor != p && p.Browser == nil && p.Started < mark.Since {
				return ""
			}
			return mark.Name
		}
		if ancestor.Parent == nil || len(t.byWorker) == 0 {
			break
		}
		ancestor = t.index.Process(*ancestor.Parent)
	}
	return ""
}

func (t runningTests) isOnlyStep(mark report.RunningMark) bool {
	return len(t.byWorker) == 1 && (mark.Kind == report.StepMark || mark.Kind == "")
}
