package run

import (
	"slices"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
)

// jobAt has a root, and a test that is open since a moment. The times are in seconds.
func jobAt(now, testBegan report.Millis) *report.Report {
	return &report.Report{
		Job: report.Job{Open: true, Duration: now * 1000}, Totals: report.Totals{Processes: 1},
		Processes: []report.Process{{}},
		Marks:     []report.Mark{{Spans: []report.Span{{Started: testBegan * 1000, Ended: now * 1000}}}},
	}
}

func TestStallWarningsDoubleAndProgressResetsThem(t *testing.T) {
	clock := stallClock{first: 5 * time.Second}
	var warned []report.Millis
	for now := report.Millis(2); now <= 60; now++ {
		began := report.Millis(2)
		if now >= 45 {
			began = 45
		}
		if clock.observe(jobAt(now, began)); clock.takeWarning() {
			warned = append(warned, now)
		}
	}
	if want := []report.Millis{7, 12, 22, 42, 50, 55}; !slices.Equal(warned, want) {
		t.Errorf("warned at %v, want %v", warned, want)
	}
}

func TestMissedWarningsAreNotMadeUp(t *testing.T) {
	clock := stallClock{first: time.Second}
	clock.observe(jobAt(100, 0))
	if !clock.takeWarning() || clock.takeWarning() {
		t.Error("want exactly one warning")
	}
	if left, _ := clock.untilWarning(); left != 28*time.Second {
		t.Errorf("the next is due in %s", left)
	}
}

func TestProcessesThatASnapshotLeavesOutAreProgress(t *testing.T) {
	clock := stallClock{first: 5 * time.Second}
	for now := report.Millis(10); now < 100; now += 10 {
		r := jobAt(now, 0)
		r.Totals.Processes = int(now)
		r.Folded = []report.Folded{{Processes: int(now) - 1}}
		if stall := clock.observe(r); stall != 0 || clock.takeWarning() {
			t.Fatalf("a stall of %s at %v s", stall, now)
		}
	}
}

func TestAnEndIsProgress(t *testing.T) {
	for name, end := range map[string]func(*report.Report){
		"of a test":    func(r *report.Report) { r.Marks[0].Spans[0].Ended = 17_000 },
		"of a process": func(r *report.Report) { r.Processes[0].Exit = &report.Exit{At: new(report.Millis(17_000))} },
	} {
		var clock stallClock
		clock.observe(jobAt(10, 0))
		r := jobAt(20, 0)
		end(r)
		if stall := clock.observe(r); stall != 3*time.Second || clock.takeWarning() {
			t.Errorf("the end %s: a stall of %s", name, stall)
		}
	}
}
