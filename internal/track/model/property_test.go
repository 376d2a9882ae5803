package model

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
	"github.com/brood/brood/internal/track/model/modeltest"
)

// machine applies the same random actions to the model and to the reference.
type machine struct {
	model *Model
	clock event.Time
	all   []*refProcess
	jobs  []*refJob
}

func TestModelAgreesWithTheReference(t *testing.T) {
	modeltest.CheckSeeded(t, func(t *rapid.T) {
		m := &machine{model: New()}
		m.launch(rapid.SampledFrom([]int{0, 0, 1, 5}).Draw(t, "max processes"))
		t.Repeat(map[string]func(*rapid.T){
			"fork": m.fork, "fork again": m.fork, "vfork": m.vfork, "exec": m.exec,
			"resize": m.resize, "resize again": m.resize, "exit": m.exit, "adopt": m.adopt, "": m.check,
		})
		for _, j := range m.jobs {
			m.checkSnapshot(t, j, j.job.Close(m.tick(), nil))
		}
		for _, p := range m.live() {
			m.model.Exit(event.Exit{At: m.tick(), Process: p.id})
		}
		if left := len(m.model.live) + len(m.model.spaces) + len(m.model.jobs); left > 0 {
			t.Fatalf("the model still holds %d processes, spaces and jobs", left)
		}
	})
}

func (m *machine) tick() event.Time {
	m.clock++
	return m.clock
}

// nextNumber numbers the spaces and the pages.
func (m *machine) nextNumber() int { return int(m.tick()) }

func (m *machine) live() []*refProcess {
	return slices.DeleteFunc(slices.Clone(m.all), func(p *refProcess) bool { return p.ended })
}

func (m *machine) pick(t *rapid.T) *refProcess { return rapid.SampledFrom(m.live()).Draw(t, "process") }

// create takes the lowest free PID, so that PIDs are reused at once.
func (m *machine) create(creator *refProcess, space *refSpace) *refProcess {
	pid := 1
	for slices.ContainsFunc(m.live(), func(p *refProcess) bool { return p.id.PID == pid }) {
		pid++
	}
	p := &refProcess{id: event.ID{PID: pid, Start: m.tick()}, creator: creator, space: space, peak: space.usage()}
	m.all = append(m.all, p)
	return p
}

func (m *machine) launch(maxProcesses int) {
	job := m.model.Expect(Spec{MaxProcesses: maxProcesses}, 1000, m.tick())
	root := m.create(nil, &refSpace{id: uint64(m.nextNumber())})
	m.model.Fork(event.Fork{At: m.clock, Process: root.id, Thread: 1000})
	m.model.Exec(event.Exec{At: m.tick(), Process: root.id, Space: root.space.event()})
	m.jobs = append(m.jobs, &refJob{job: job, root: root})
}

func (m *machine) reportFork(p *refProcess) {
	m.model.Fork(event.Fork{At: m.clock, Process: p.id, Creator: p.creator.id, Space: p.space.event()})
}

func (m *machine) fork(t *rapid.T) {
	creator := m.pick(t)
	origin := creator.space
	m.reportFork(m.create(creator, &refSpace{
		id: uint64(m.nextNumber()), pages: slices.Clone(origin.pages), origin: origin, inherited: len(origin.pages),
	}))
}

func (m *machine) vfork(t *rapid.T) {
	creator := m.pick(t)
	m.reportFork(m.create(creator, creator.space))
}

func (m *machine) exec(t *rapid.T) {
	p := m.pick(t)
	p.space = &refSpace{id: uint64(m.nextNumber()), pages: []int{m.nextNumber()}}
	p.peak = p.space.usage()
	m.model.Exec(event.Exec{At: m.tick(), Process: p.id, Space: p.space.event()})
}

func (m *machine) resize(t *rapid.T) {
	space := m.pick(t).space
	size := rapid.IntRange(0, 20).Draw(t, "pages")
	space.pages = resized(space.pages, size, m.nextNumber)
	space.inherited = min(space.inherited, size)
	space.file = rapid.Uint64Range(0, 5).Draw(t, "file pages")
	for _, p := range m.live() {
		p.peak = memory.Max(p.peak, p.space.usage())
	}
	m.model.Memory(event.Memory{At: m.tick(), Space: space.event()})
}

func (m *machine) exit(t *rapid.T) {
	if len(m.live()) == 1 {
		t.Skip("the last process must stay")
	}
	p := m.pick(t)
	p.ended = true
	p.atExit = p.space.usage()
	p.code = rapid.IntRange(0, 255).Draw(t, "code")
	status := uint32(p.code << 8)
	exit := event.Exit{Process: p.id, Observed: true, Traced: true, WaitStatus: status, Space: p.space.event()}
	// Before Linux 6.16 the last figures arrive before the exit event.
	isShared := slices.ContainsFunc(m.live(), func(other *refProcess) bool { return other.space == p.space })
	if !isShared && rapid.Bool().Draw(t, "old kernel") {
		m.model.Memory(event.Memory{At: m.tick(), Space: exit.Space, Ended: true})
		exit.Space = event.Space{}
	}
	exit.At = m.tick()
	m.model.Exit(exit)
}

func (m *machine) adopt(t *rapid.T) {
	if len(m.jobs) == 4 {
		t.Skip("there are enough jobs")
	}
	j := &refJob{root: m.pick(t), assumed: map[*refSpace][]int{}}
	j.before = slices.DeleteFunc(slices.Clone(m.all), func(p *refProcess) bool { return !p.ended })
	j.adopted = j.members(m.all)
	j.job = m.model.Adopt(Spec{}, j.root.id, m.tick())
	m.jobs = append(m.jobs, j)
}

func (m *machine) check(t *rapid.T) {
	for _, j := range m.jobs {
		want := j.sums(m.all, m.nextNumber)
		if got := j.job.ledger.Now(); got != want {
			t.Fatalf("the sums are %+v, want %+v", got, want)
		}
		j.peak.Include(&want, 0, 0)
	}
}

func (m *machine) checkSnapshot(t *rapid.T, j *refJob, s Snapshot) {
	members := j.members(m.all)
	folded := 0
	for _, f := range s.Folded {
		folded += f.Processes
	}
	if s.Total != len(members) || len(s.Processes)+folded != s.Total {
		t.Fatalf("%d processes, %d listed and %d folded; want %d", s.Total, len(s.Processes), folded, len(members))
	}
	if s.Peak.Sums != j.peak.Sums {
		t.Fatalf("the peak is %+v, want %+v", s.Peak.Sums, j.peak.Sums)
	}
	var held, highest uint64
	for _, h := range s.AtPeak {
		held += h.Private
	}
	for _, sample := range s.Timeline {
		highest = max(highest, sample.Private)
	}
	if highest != j.peak.Private || folded == 0 && held != highest {
		t.Fatalf("the holders add up to %d and the timeline peaks at %d, want %d", held, highest, j.peak.Private)
	}

	listed := map[event.ID]*refProcess{}
	for _, got := range s.Processes {
		p := members[slices.IndexFunc(members, func(p *refProcess) bool { return p.id == got.ID })]
		listed[p.id] = p
		isAdopted := slices.Contains(j.adopted, p)
		isLeaked := !p.ended && !isAdopted
		hasRightExit := got.Exit.Usage == p.atExit && got.Exit.Measured && got.Exit.Status.ExitStatus() == p.code
		if got.Ended != p.ended || got.Peak != p.peak || got.Adopted != isAdopted || got.Leaked != isLeaked ||
			p.ended && !hasRightExit {
			t.Fatalf("got %+v, want %+v", got, p)
		}
		switch parent := listed[got.Parent]; {
		case p == j.root && got.Parent == event.ID{}:
		case parent == nil || !p.creator.descendsFrom(parent):
			t.Fatalf("the parent of %v is %v, which is not a listed ancestor", p.id, got.Parent)
		case parent != p.creator && (!got.ParentInferred || folded == 0 && !isAdopted):
			t.Fatalf("the parent of %v is %v, not its creator", p.id, got.Parent)
		}
	}
}
