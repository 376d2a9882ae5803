package model

import (
	"slices"

	"github.com/brood/brood/internal/daemon"
	"github.com/brood/brood/internal/program"
)

// maxDaemons bounds the instances that a job remembers. The rest of a kind count as one.
const maxDaemons = 256

// daemons holds those that a job's members have asked for work, and those that are members.
type daemons struct {
	asked, own []daemon.Daemon
}

func addDaemon(list []daemon.Daemon, d daemon.Daemon) []daemon.Daemon {
	if len(list) >= maxDaemons && !slices.Contains(list, d) {
		d.Instance = ""
	}
	if slices.Contains(list, d) {
		return list
	}
	return append(list, d)
}

// noteDaemon is called before a process takes on the program of an invocation.
func (p *process) noteDaemon(invocation *program.Invocation) {
	d, part := daemon.PartOf(invocation)
	if p.run.asks = nil; part == daemon.NoPart {
		return
	}
	p.run.asks = new(d)
	for job := range openJobs(p.run.jobs) {
		switch {
		// Polling sees no fork, and finds such a server as an orphan.
		case part == daemon.Server, d.ForksItsServer() && p.uncertain:
			job.daemons.own = addDaemon(job.daemons.own, d)
		case !p.runsInside(d, job):
			job.daemons.asked = addDaemon(job.daemons.asked, d)
		}
	}
}

// runsInside reports whether a client was started by the job's own daemon, which it then finds by its environment.
func (p *process) runsInside(d daemon.Daemon, job *Job) bool {
	if d.Instance != "" || !d.ForksItsServer() {
		return false
	}
	for ancestor := range p.ancestors() {
		if ancestor.run != nil && job.has(ancestor) && daemon.ServerName(&ancestor.program.Names) == d.Name {
			return true
		}
	}
	return false
}

// noteFork sees a client start its own server.
func (p *process) noteFork() {
	if d := p.run.asks; d != nil && d.ForksItsServer() {
		for job := range openJobs(p.run.jobs) {
			job.daemons.own = addDaemon(job.daemons.own, *d)
		}
	}
}

// outsideDaemons names the daemons that the job has asked for work, and that are no members.
func (j *Job) outsideDaemons() (names []string) {
	// The instance of a server that is older than the job is unknown, so it stands for all of its kind.
	adopted := map[string]bool{}
	for p := range j.adopted {
		adopted[daemon.ServerName(&p.program.Names)] = true
	}
	for _, d := range j.daemons.asked {
		if !slices.Contains(j.daemons.own, d) && !adopted[d.Name] && !slices.Contains(names, d.Name) {
			names = append(names, d.Name)
		}
	}
	return names
}
