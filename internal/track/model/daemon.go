package model

import (
	"slices"

	"github.com/brood/brood/internal/classify/handoff"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/docker"
)

// Some programs, such as Gradle and tmux, are clients that hand their work to a daemon.
// If that daemon is not a member, the job's figures miss the work, and its report says so.

// daemons records the daemons that a job runs or uses.
type daemons struct {
	// own are members of the job.
	own []handoff.Daemon
	// outside were not members when one of their clients exited.
	outside []handoff.Daemon
	// undecided is like outside, but polling saw the exit, and may yet find the daemon in the job.
	undecided []handoff.Daemon
}

// maxDaemons bounds each list. Beyond it, all instances of one kind of daemon count as one.
const maxDaemons = 256

func addDaemon(list []handoff.Daemon, d handoff.Daemon) []handoff.Daemon {
	if len(list) >= maxDaemons && !slices.Contains(list, d) {
		d.Instance = ""
	}
	if slices.Contains(list, d) {
		return list
	}
	return append(list, d)
}

// classifyDaemon records whether the new program of a process is a daemon, or the client of one.
func (p *process) classifyDaemon(invocation *program.Invocation) {
	p.live.daemon = nil
	p.live.requestsSeen = false
	p.live.isPause = docker.IsPause(invocation)
	d, role := handoff.RoleOf(invocation)
	// A server that was forked without an exec has the arguments of its client.
	isForkedServer := role == handoff.Client && d.ForksItsServer() && !p.live.execed
	if role == handoff.Server || isForkedServer {
		p.addOwnDaemon(d)
	} else if role == handoff.Client {
		p.live.daemon = new(d)
	}
}

func (p *process) addOwnDaemon(d handoff.Daemon) {
	for job := range openJobs(p.live.jobs) {
		job.daemons.own = addDaemon(job.daemons.own, d)
	}
}

// recordServerFork is called when p forks. Some clients fork only to start their own server.
func (p *process) recordServerFork() {
	if d := p.live.daemon; d != nil && d.ForksItsServer() {
		p.addOwnDaemon(*d)
	}
}

// recordDaemonUse records whether an exiting client has used a daemon outside its jobs. This
// cannot wait until the job ends, because a daemon that the job starts later did not do the work.
func (p *process) recordDaemonUse() {
	d := p.live.daemon
	if d == nil || d.FailsWithoutWork() && p.exit.Status.ExitStatus() > 0 {
		return
	}
	for job := range openJobs(p.live.jobs) {
		switch {
		case !p.usesOutsideDaemon(job):
		case p.exit.Traced:
			job.daemons.outside = addDaemon(job.daemons.outside, *d)
		default:
			job.daemons.undecided = addDaemon(job.daemons.undecided, *d)
		}
	}
}

func (p *process) usesOutsideDaemon(job *Job) bool {
	d := p.live.daemon
	if d == nil || p.live.requestsSeen && job.followsDocker() {
		return false
	}
	return !slices.Contains(job.daemons.own, *d) && !p.runsBelowOwnDaemon(*d, job)
}

// runsBelowOwnDaemon reports whether a client was started by the job's own daemon.
// Such a client finds that daemon through its environment, and so names no instance.
func (p *process) runsBelowOwnDaemon(d handoff.Daemon, job *Job) bool {
	if d.Instance != "" || !d.ForksItsServer() {
		return false
	}
	for ancestor := range p.ancestors() {
		if ancestor.live != nil && job.has(ancestor) && handoff.ServerName(&ancestor.program.Names) == d.Name {
			return true
		}
	}
	return false
}

// outsideDaemons returns the names of the daemons that did work for the job without being members.
func (j *Job) outsideDaemons(live []*process) (names []string) {
	outside := slices.Clone(j.daemons.outside)
	for _, d := range j.daemons.undecided {
		if !slices.Contains(j.daemons.own, d) {
			outside = append(outside, d)
		}
	}
	for _, p := range live {
		if p.usesOutsideDaemon(j) {
			outside = append(outside, *p.live.daemon)
		}
	}
	// The instance of an adopted daemon is unknown, so it is assumed to serve every client of its kind.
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
