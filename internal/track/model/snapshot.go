package model

import (
	"slices"
	"sort"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model/memory"
)

// Snapshot is a copy of a job. It shares nothing with the model that can change.
// Every process ID in it belongs to one of its Processes.
type Snapshot struct {
	Spec
	Root           event.ID
	Started, Ended event.Time
	Open           bool

	// Total, Crashed and OOMKilled include the folded processes.
	Total, Crashed, OOMKilled int
	CPU                       JobCPU
	Peak                      memory.Peak
	// Range is that of the peak of Memory.
	Range memory.Range
	// AtPeak lists the largest holders at the private peak, the largest first.
	AtPeak []memory.Holder
	// AtMemoryPeak is the same for the peak of Memory, of which SharedAtMemoryPeak was shared memory.
	AtMemoryPeak       []memory.Holder
	SharedAtMemoryPeak uint64
	// Shared is the job's shared memory now.
	Shared   uint64
	Timeline []memory.Sample
	// Labels names the positions in each sample's ByLabel. An unused position has an empty name.
	Labels [memory.LabelSlots]string

	// Processes is ordered by age.
	Processes []Process
	Folded    []Folded
	Browsers  []Browser
	Workers   WorkersView
	Marks     []Mark
	// OmittedMarks counts the marks that a brief snapshot leaves out.
	OmittedMarks int
	MarkNotes    MarkNotes
	// Survivors and UnmatchedKeep are set only by Close.
	Survivors     []Survivor
	UnmatchedKeep []string
	// Deaths is in the order of the exits. TotalDeaths includes the folded ones.
	Deaths      []Death
	TotalDeaths int
	// Refusals is in the order of their first times. OmittedRefusals counts those that there was no room for.
	Refusals        []Refusal
	OmittedRefusals int
	// Signals is in the order in which they were sent.
	Signals []Signal
	// DaemonClients names the programs that handed work to a daemon outside the job.
	DaemonClients []string
	// ContainerList is in the order in which the containers started.
	ContainerList []Container
	Unattributed  []Unattributed
	// EndedInit is the init of the owner's Namespace if it has exited, which ends every process there.
	EndedInit *Process

	// Lossy says that events were lost. It can be set before Losses has counted them.
	Lossy  bool
	Losses [event.Causes]uint64
	// Gaps are the other reasons why the job's record is incomplete.
	Gaps []string
	// CutLines counts the command lines and titles that were cut because the kernel's ring buffer was filling up.
	CutLines int
}

const (
	// briefProcesses is how many finished processes a brief snapshot lists.
	briefProcesses = 1000
	maxHolders     = 200
)

// Snapshot returns the current state of an open job. It marks nothing as leaked.
func (j *Job) Snapshot(at event.Time) Snapshot {
	return j.snapshot(at, leftovers{}, j.MaxProcesses, MaxMarks)
}

// Brief is like Snapshot, but lists few finished processes and marks, so that it is small however large the job is.
func (j *Job) Brief(at event.Time) Snapshot {
	return j.snapshot(at, leftovers{}, briefProcesses, j.model.markLimits.brief)
}

// Close ends the tracking of the job, and returns its last state. The live members
// that began in it are leaks, unless keep names them or one of their ancestors.
func (j *Job) Close(at event.Time, keep []string) Snapshot {
	j.excuseRunningSteps(at)
	survivors := j.Survivors(keep)
	left := leftovers{keep: keep, isClosing: true}
	for _, survivor := range survivors {
		if p := j.model.find(survivor.ID); survivor.Kept {
			left.kept = append(left.kept, p)
		} else {
			left.leaked = append(left.leaked, p)
		}
	}
	s := j.snapshot(at, left, j.MaxProcesses, MaxMarks)
	for _, survivor := range survivors {
		p := &s.Processes[s.Index(survivor.ID)]
		p.Leaked, p.Kept = !survivor.Kept, survivor.Kept
	}
	s.Open = false
	s.CPU.Incomplete = s.CPU.Incomplete || j.cpu.dyingCount > 0
	s.Survivors = survivors
	s.UnmatchedKeep = j.UnmatchedKeep(keep)
	s.Unattributed = j.withOutstandingRequests(s.Unattributed)
	j.stopTracking()
	return s
}

// leftovers is the survivors of a job that is being closed, divided by whether keep names them.
type leftovers struct {
	keep         []string
	kept, leaked []*process
	isClosing    bool
}

func (j *Job) snapshot(at event.Time, left leftovers, maxFinished, maxMarks int) Snapshot {
	j.model.advance(at)
	live := j.liveMembers()
	j.foldTo(max(j.MaxProcesses-len(live), 0))
	finished, folded := j.previewFold(maxFinished)
	listed := listing(slices.Concat(finished, live))
	slices.SortFunc(listed, byAge)

	s := Snapshot{
		Spec: j.Spec, Root: j.Root(), Started: j.started, Ended: j.model.now, Open: true,
		Total: j.processes, Crashed: folded.crashed, OOMKilled: folded.oomKilled,
		Folded: folded.views(), Browsers: j.browserViews(listed), Workers: j.workers.view(),
		Marks: j.markViews(listed, left.leaked, !left.isClosing, maxMarks), MarkNotes: j.marks.MarkNotes,
		Deaths: j.deathsAmong(finished), TotalDeaths: j.deathCount, DaemonClients: j.outsideDaemons(live),
		ContainerList: j.containerViews(listed, left), Unattributed: slices.Clone(j.containers.unattributed),
		Lossy: j.lossy, Losses: j.losses, Gaps: slices.Clone(j.gaps), CutLines: j.cutLines,
	}
	if j.Empty() {
		s.Ended = j.lastExit
	}
	s.Refusals, s.OmittedRefusals = j.refusalViews(listed)
	s.Signals = slices.Clone(j.signals.latest)
	if len(j.marks.inOrder) > maxMarks {
		s.OmittedMarks = len(j.marks.inOrder) - len(s.Marks)
	}
	if j.namespaceInit != nil && j.namespaceInit.live == nil {
		s.EndedInit = new(j.namespaceInit.view())
	}
	if j.root == nil {
		s.Gaps = append(s.Gaps, "the start of the job's command was not seen")
	}
	s.addMemory(j.ledger, live, listed)
	s.Range = j.peakRange()
	s.addProcesses(j, listed)
	s.CPU = j.cpuView(&s)
	return s
}

func (s *Snapshot) addMemory(ledger *memory.Ledger, live []*process, listed listing) {
	var spaces []*memory.Space
	for _, p := range live {
		if p.live.space != nil {
			spaces = append(spaces, &p.live.space.Space)
		}
	}
	listedHolders := func(kind memory.PeakKind) []memory.Holder {
		isUnlisted := func(h memory.Holder) bool { return listed.find(h.Process) == nil }
		holders := slices.DeleteFunc(ledger.Holders(kind, spaces), isUnlisted)
		return slices.Clone(holders[:min(len(holders), maxHolders)])
	}
	s.Peak = ledger.Peak()
	s.AtPeak, s.AtMemoryPeak = listedHolders(memory.PrivatePeak), listedHolders(memory.MemoryPeak)
	s.SharedAtMemoryPeak = ledger.History.SharedAtMemoryPeak()
	s.Shared = ledger.Now().Shared
	s.Labels = ledger.History.Labels()
	if ledger.Overflowed() {
		s.Gaps = append(s.Gaps, "a sum of memory overflowed")
	} else {
		s.Timeline = ledger.History.Timeline()
	}
}

// addProcesses needs the ContainerList to be set.
func (s *Snapshot) addProcesses(j *Job, listed listing) {
	containers := map[*container]*Container{}
	for i, c := range j.containers.inOrder {
		containers[c] = &s.ContainerList[i]
	}
	s.Processes = make([]Process, len(listed))
	for i, p := range listed {
		s.Processes[i] = j.memberView(p, listed)
		s.Processes[i].Container = containers[j.containerOf(p.task)]
		if p.crashed() {
			s.Crashed++
		}
		if p.exit.OOMKilled {
			s.OOMKilled++
		}
	}
}

// Duration returns the job's wall time.
func (s *Snapshot) Duration() time.Duration { return time.Duration(s.Ended - s.Started) }

// Lifetime returns how long a member has been alive in the job.
func (s *Snapshot) Lifetime(p *Process) time.Duration {
	end := s.Ended
	if p.Ended {
		end = p.Exit.At
	}
	return time.Duration(end - max(p.ID.Start, s.Started))
}

// Index returns the position in Processes of a process that the snapshot lists.
func (s *Snapshot) Index(id event.ID) int {
	return sort.Search(len(s.Processes), func(i int) bool { return s.Processes[i].ID.Compare(id) >= 0 })
}

// IncludeMemberPeaks raises the peaks of the job, its browsers and its containers to at least those
// of their members. A sum moves in steps, and so can miss a peak that one process reached.
func (s *Snapshot) IncludeMemberPeaks() {
	browsers := map[event.ID]*memory.Peak{}
	for i := range s.Browsers {
		browsers[s.Browsers[i].Root] = &s.Browsers[i].Peak
	}
	for i := range s.Processes {
		p := &s.Processes[i]
		if !p.Adopted { // The peak of an adopted process may be from before the job.
			s.Peak.IncludeMember(p.Peak, max(p.ID.Start, s.Started))
		}
		if p.Browser != (event.ID{}) {
			browsers[p.Browser].IncludeMember(p.Peak, max(p.ID.Start, s.Started))
		}
		if p.Container != nil {
			p.Container.Peak.IncludeMember(p.Peak, p.ID.Start)
		}
	}
}

// listing is the processes of a snapshot, ordered by age.
type listing []*process

func (l listing) find(id event.ID) *process {
	i, found := slices.BinarySearchFunc(l, id, func(p *process, id event.ID) int { return p.id.Compare(id) })
	if !found {
		return nil
	}
	return l[i]
}

func (l listing) has(p *process) bool { return l.find(p.id) == p }

// nearest returns p if it is listed, and otherwise its nearest listed ancestor. It returns nil if there is none.
func (l listing) nearest(p *process) *process {
	if p == nil || l.has(p) {
		return p
	}
	for ancestor := range p.ancestors() {
		if l.has(ancestor) {
			return ancestor
		}
	}
	return nil
}
