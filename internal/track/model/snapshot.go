package model

import (
	"slices"
	"sort"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/track/event"
)

// Snapshot is a copy of a job. It shares nothing with the model that can change.
// Every ID in it is that of one of its Processes.
type Snapshot struct {
	Spec
	Root           event.ID
	Started, Ended event.Time
	Open           bool

	// Total counts the folded processes too, as do Crashed, OOMKilled and CPU.
	Total, Crashed, OOMKilled int
	// CPU is that of the finished processes, in nanoseconds.
	CPU  int64
	Peak Peak
	// AtPeak is the heaviest holders at the private peak, in order.
	AtPeak []Holder
	// AtMemoryPeak is the same at the peak of memory, of which SharedAtMemoryPeak was shared.
	AtMemoryPeak       []Holder
	SharedAtMemoryPeak uint64
	// Shared is the job's shared memory now.
	Shared   uint64
	Timeline []Sample
	// Processes is ordered by age.
	Processes []Process
	Folded    []Folded
	Browsers  []Browser
	Marks     []Mark
	// Workers is nil unless like workers ran side by side.
	Workers *Workers
	// Labels names the places of each sample's ByLabel. An empty one is unused.
	Labels [LabelSlots]string
	// UnlistedSpans counts those that the marks had no room for.
	UnlistedSpans int
	// MarkWarnings are the sentences that the job's adapters have sent.
	MarkWarnings []string
	// Survivors and UnmatchedKeep are set when the job is closed.
	Survivors     []Survivor
	UnmatchedKeep []string

	// Lossy can be set before the Losses have been counted.
	Lossy  bool
	Losses [event.Causes]uint64
	// Gaps are the other reasons why the job is not whole.
	Gaps []string
	// CutLines counts the command lines and titles that were cut as the ring ran short.
	CutLines int
	// Deaths is in the order of their ends. TotalDeaths counts the folded ones too.
	Deaths      []Death
	TotalDeaths int
	// DaemonClients names the programs that handed work to a daemon outside the job.
	DaemonClients []string
	// ContainerList is in the order of their starts.
	ContainerList []Container
	Unattributed  []Unattributed
	// EndedInit is the first process of the owner's Namespace if that has ended, and with it all there.
	EndedInit *Process
}

// Browser is a browser process with all that it started.
type Browser struct {
	Root      event.ID
	Family    browser.Family
	Processes int
	Peak      Peak
	Profile   string
}

// Snapshot returns the open job as it stands. Nothing in it is leaked yet.
func (j *Job) Snapshot(at event.Time) Snapshot { return j.snapshot(at, remains{}, j.MaxProcesses) }

// briefProcesses is how many finished processes a brief snapshot lists.
const briefProcesses = 1000

// Brief is a Snapshot that takes little time and memory, however large the job.
func (j *Job) Brief(at event.Time) Snapshot { return j.snapshot(at, remains{}, briefProcesses) }

// Close ends the job. Members that began in it and still run are leaked, unless
// keep names them or an ancestor.
func (j *Job) Close(at event.Time, keep []string) Snapshot {
	survivors := j.Survivors(keep)
	left := remains{keep: keep}
	for _, survivor := range survivors {
		if p := j.model.find(survivor.ID); survivor.Kept {
			left.kept = append(left.kept, p)
		} else {
			left.leaked = append(left.leaked, p)
		}
	}
	s := j.snapshot(at, left, j.MaxProcesses)
	for _, survivor := range survivors {
		p := &s.Processes[s.Index(survivor.ID)]
		p.Leaked, p.Kept = !survivor.Kept, survivor.Kept
	}
	s.Unattributed = j.unattributed(true)
	s.Open, s.Survivors, s.UnmatchedKeep = false, survivors, j.UnmatchedKeep(keep)
	if j.Empty() {
		s.Ended = j.lastExit
	}
	j.release()
	return s
}

// remains is what a job leaves when it is closed, divided by the names in keep.
type remains struct {
	keep         []string
	kept, leaked []*process
}

func (j *Job) snapshot(at event.Time, left remains, maxFinished int) Snapshot {
	j.model.advance(at)
	live := j.model.liveWhere(j.has)
	j.foldTo(max(j.MaxProcesses-len(live), 0))
	finished, folded := j.foldedTo(maxFinished)
	s := Snapshot{
		Spec: j.Spec, Root: j.Root(), Started: j.started, Ended: j.model.now, Open: true,
		Total: j.processes, Crashed: folded.crashed, OOMKilled: folded.oomKilled, CPU: j.cpu,
		Peak: j.ledger.highest(), Timeline: j.ledger.history.timeline.samples(), Folded: folded.groups(),
		Lossy: j.lossy, Losses: j.losses, Gaps: slices.Clone(j.gaps), DaemonClients: j.outsideDaemons(live),
		Deaths: j.deathsAmong(finished), TotalDeaths: j.deathCount,
		CutLines: j.cutLines, Unattributed: j.unattributed(false),
	}
	if j.init != nil && j.init.run == nil {
		s.EndedInit = new(j.init.view())
	}
	if j.root == nil {
		s.Gaps = append(s.Gaps, "the start of the job's command was not seen")
	}
	if j.ledger.overflowed {
		s.Timeline, s.Gaps = nil, append(s.Gaps, "a sum of memory overflowed")
	}

	s.Marks, s.UnlistedSpans, s.MarkWarnings = j.markViews(left.leaked), j.marks.unlistedSpans, slices.Clone(j.marks.warnings)
	s.Workers, s.Labels = j.workers.view(), j.ledger.history.labels.names()

	listed := listing(slices.Concat(finished, live))
	slices.SortFunc(listed, byAge)
	s.AtPeak, s.AtMemoryPeak = j.holders(privatePeak, live, listed), j.holders(memoryPeak, live, listed)
	s.SharedAtMemoryPeak, s.Shared = j.ledger.history.sharedAtMemoryPeak, j.ledger.now.Shared
	s.Browsers, s.ContainerList = listed.browsers(), j.containerViews(listed, left)
	containers := map[*container]*Container{}
	for i, c := range j.containers.inOrder {
		containers[c] = &s.ContainerList[i]
	}
	s.Processes = make([]Process, len(listed))
	for i, p := range listed {
		v := j.viewOf(p, listed)
		v.Container = containers[j.containerOf(p)]
		s.Processes[i] = v
		s.tally(p)
	}
	return s
}

// Index returns the position of one of the snapshot's processes.
func (s *Snapshot) Index(id event.ID) int {
	return sort.Search(len(s.Processes), func(i int) bool { return s.Processes[i].ID.Compare(id) >= 0 })
}

// CoverMembers lifts the peaks of the job, its browsers and its containers to those of their
// members. A sum moves in steps, but was never below what one process held.
func (s *Snapshot) CoverMembers() {
	browsers := map[event.ID]*Peak{}
	for i := range s.Browsers {
		browsers[s.Browsers[i].Root] = &s.Browsers[i].Peak
	}
	for i := range s.Processes {
		p := &s.Processes[i]
		if !p.Adopted { // whose peak may be from before the job
			s.Peak.cover(p.Peak, max(p.ID.Start, s.Started))
		}
		if p.Browser != (event.ID{}) {
			browsers[p.Browser].cover(p.Peak, max(p.ID.Start, s.Started))
		}
		if p.Container != nil {
			p.Container.Peak.cover(p.Peak, p.ID.Start)
		}
	}
}

// listing is the processes of a snapshot, ordered by age.
type listing []*process

func (l listing) has(p *process) bool {
	i, found := slices.BinarySearchFunc(l, p, byAge)
	return found && l[i] == p
}

func (l listing) browsers() []Browser {
	var views []Browser
	seen := map[*browserTree]bool{}
	for _, p := range l {
		if b := p.browser; b != nil && !seen[b] && l.has(b.root) {
			seen[b] = true
			views = append(views, Browser{b.root.id, b.family, b.processes, b.ledger.highest(), b.family.Profile(b.program.Flags)})
		}
	}
	return views
}

// viewOf is the process as this job sees it, with no reference beyond the listing.
func (j *Job) viewOf(p *process, listed listing) Process {
	v := p.view()
	v.Adopted = j.adopted[p]
	v.ParentInferred = p.skipped || p.uncertain && !v.Adopted
	switch {
	case p == j.root:
		v.Parent, v.ParentInferred = event.ID{}, false
	case p.parent != j.root && (p.parent == nil || !listed.has(p.parent)):
		v.Parent, v.ParentInferred = j.root.id, true
		for ancestor := range p.ancestors() {
			if listed.has(ancestor) {
				v.Parent = ancestor.id
				break
			}
		}
	}
	if p.browser != nil && !listed.has(p.browser.root) {
		v.Browser = event.ID{}
	}
	v.Mark, v.PeakMark = p.span.nameIn(j), p.peakSpan.nameIn(j)
	return v
}

func (s *Snapshot) tally(p *process) {
	if p.crashed() {
		s.Crashed++
	}
	if p.exit.OOMKilled {
		s.OOMKilled++
	}
}
