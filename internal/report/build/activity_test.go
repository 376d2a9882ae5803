package build

import (
	"testing"

	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
)

func TestASocketBelongsToTheMarkOfItsOwnWorker(t *testing.T) {
	id := func(pid int) event.ID { return event.ID{PID: pid, Start: event.Time(pid)} }
	const shell, first, second, server = 1, 2, 3, 4
	snapshot := &engine.Snapshot{}
	for i, parent := range []event.ID{{}, id(shell), id(shell), id(second)} {
		snapshot.Processes = append(snapshot.Processes, model.Process{ID: id(i + 1), Parent: parent})
	}
	mark := func(name string, worker int, from, to event.Time, overlaps bool) model.Mark {
		span := model.Span{Worker: id(worker), Started: from, Ended: to, IsUnmeasured: overlaps}
		return model.Mark{Name: name, Spans: []model.Span{span}}
	}
	b := activityBuilder{builder: builder{Snapshot: snapshot}, look: &engine.Look{AllMarks: []model.Mark{
		mark("step", shell, 10, 100, false),
		mark("file", first, 20, 60, false), mark("test", first, 30, 40, false),
		mark("beside", second, 32, 50, false),
		mark("parallel a", second, 70, 90, true), mark("parallel b", second, 75, 85, true),
	}}}
	for _, c := range []struct {
		pid  int
		at   event.Time
		want string
	}{
		{first, 5, ""}, {first, 15, "step"}, {first, 25, "file"}, {first, 35, "test"}, {first, 45, "file"},
		{second, 35, "beside"}, {server, 35, "beside"}, {server, 55, "step"}, {shell, 35, "step"},
		{second, 72, "parallel a"}, {second, 80, ""},
	} {
		if got := b.markAt(&snapshot.Processes[c.pid-1], c.at); got != c.want {
			t.Errorf("process %d at %d has %q, want %q", c.pid, c.at, got, c.want)
		}
	}
}
