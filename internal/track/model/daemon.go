package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/handoff"
	"github.com/brood/brood/internal/classify/program"
)

// maxDaemons bounds the instances that a job remembers. The rest of a kind count as one.
const maxDaemons = 256

// daemons is what a job knows of those that its members have asked for work.
type daemons struct {
	// own are members. outside were not when a client of theirs ended, and undecided
	// had clients whose end was only polled, perhaps before their server was found.
	own, outside, undecided []handoff.Daemon
}

func addDaemon(list []handoff.Daemon, d handoff.Daemon) []handoff.Daemon {
	if len(list) >= maxDaemons && !slices.Contains(list, d) {
		d.Instance = ""
	}
	if slices.Contains(list, d) {
		return list
	}
	return append(list, d)
}

// noteDaemon is called when a process takes on the program of an invocation.
func (p *process) noteDaemon(invocation *program.Invocation) {
	d, part := handoff.PartOf(invocation)
	p.run.asks, p.run.followed = nil, false
	// Polling sees no fork, and finds such a server as an orphan.
	if part == handoff.Server || part == handoff.Client && d.ForksItsServer() && p.uncertain {
		p.noteOwn(d)
	} else if part == handoff.Client {
		p.run.asks = new(d)
	}
}

func (p *process) noteOwn(d handoff.Daemon) {
	for job := range openJobs(p.run.jobs) {
		job.daemons.own = addDaemon(job.daemons.own, d)
	}
}

// noteFork sees a client start its own server.
func (p *process) noteFork() {
	if d := p.run.asks; d != nil && d.ForksItsServer() {
		p.noteOwn(*d)
	}
}

// noteClientEnd judges a client now, since a server that the job starts later did not do its work.
func (p *process) noteClientEnd() {
	for job := range openJobs(p.run.jobs) {
		switch {
		case !p.asksOutside(job), p.run.asks.FailsWithoutWork() && p.exit.Status.ExitStatus() > 0:
		case p.exit.Traced:
			job.daemons.outside = addDaemon(job.daemons.outside, *p.run.asks)
		default:
			job.daemons.undecided = addDaemon(job.daemons.undecided, *p.run.asks)
		}
	}
}

func (p *process) asksOutside(job *Job) bool {
	d := p.run.asks
	return d != nil && !(p.run.followed && job.followsDocker()) && !slices.Contains(job.daemons.own, *d) && !p.runsInside(*d, job)
}

// runsInside reports whether a client was started by the job's own daemon, which it then finds by its environment.
func (p *process) runsInside(d handoff.Daemon, job *Job) bool {
	if d.Instance != "" || !d.ForksItsServer() {
		return false
	}
	for ancestor := range p.ancestors() {
		if ancestor.run != nil && job.has(ancestor) && handoff.ServerName(&ancestor.program.Names) == d.Name {
			return true
		}
	}
	return false
}

// outsideDaemons names the daemons that the job has asked for work, and that were no members.
func (j *Job) outsideDaemons(live []*process) (names []string) {
	outside := slices.Clone(j.daemons.outside)
	for _, d := range j.daemons.undecided {
		if !slices.Contains(j.daemons.own, d) {
			outside = append(outside, d)
		}
	}
	for _, p := range live {
		if p.asksOutside(j) {
			outside = append(outside, *p.run.asks)
		}
	}
	// The instance of a server that is older than the job is unknown, so it stands for all of its kind.
	adopted := map[string]bool{}
	for p := range j.adopted {
		adopted[handoff.ServerName(&p.program.Names)] = true
	}
	for _, d := range outside {
		if !adopted[d.Name] && !slices.Contains(names, d.Name) {
			names = append(names, d.Name)
		}
	}
	return names
}
