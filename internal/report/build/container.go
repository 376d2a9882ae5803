package build

import (
	"slices"

	"github.com/brood/brood/internal/classify/handoff"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/model"
)

// containers returns nil unless the job follows containers.
func (b *builder) containers() []report.Container {
	if !b.Containers {
		return nil
	}
	list := []report.Container{}
	for _, from := range b.ContainerList {
		if from.Processes == 0 {
			continue // The runtime failed before it started a process.
		}
		c := report.Container{
			ID: from.ID, Name: ptrIf(from.Name != "", from.Name), Engine: report.Docker, Client: b.process(from.Client).ID,
			Processes: from.Processes, PeakMemoryBytes: b.memoryPeak(from.Peak).PeakMemoryBytes,
			Restarts: from.Restarts, Started: from.Started, Leaked: from.Leaked, Kept: from.Kept, OOMKilled: from.OOMKilled,
			Timing: b.timing(from.Time, from.Duration),
		}
		if from.Podman {
			c.Engine = report.Podman
		}
		list = append(list, c)
	}
	return list
}

func (b *builder) containerTracking() report.Tracking {
	switch {
	case !b.Containers && slices.ContainsFunc(b.Unattributed, isAnonymous):
		return report.Unseen // No client's name could say that work may be missing.
	case !b.Containers:
		return ""
	case b.ContainersUnseen != nil:
		return report.Unseen
	case b.missesDockersWork():
		return report.Partial
	}
	return report.Followed
}

// missesDockersWork reports whether there is a sign of work in Docker that the job does not count.
func (b *builder) missesDockersWork() bool {
	return len(b.Unattributed) > 0 || slices.ContainsFunc(b.DaemonClients, handoff.IsDocker)
}

// untrackedWarnings are formats that take the name of the client.
var untrackedWarnings = [...]string{
	model.NotFollowed: "%s connected to Docker: the containers that it started are not counted",
	model.Unreadable: "%s sent Docker a request that was split over several writes or could not be read: " +
		"what that started is not counted",
	model.Unanswered: "%s asked Docker for a start, and no answer came: what that started is not counted",
	model.NotFound: "%s started a container or an exec that brood could not identify, and that is not counted; " +
		"start a container by its full ID",
	model.Restarted: "%s restarted a container that the job had not started, which is not counted",
	model.Contested: "a container of %s's began again while somebody started one by an unknown name, " +
		"so its new run is not counted",
	model.NoEngine: "%s asked for a start on a socket that Docker's daemon does not serve itself, such as a proxy's: " +
		"what that started is not counted",
	model.EngineInOuterNamespace: "%s asked a Docker outside brood's PID namespace for a start, which is not counted; " +
		"mount the host agent's directory",
	model.Built:   "%s had Docker build an image or run a service, whose containers are not counted",
	model.TooMany: "%s ran more in containers than brood has room to follow, and the rest is not counted",
	model.OtherSocket: "%s connected to an engine whose socket is not named docker.sock: " +
		"the containers that it started are not counted",
	model.OverTCP: "%s connected to an engine over TCP: the containers that it started are not counted",
}

// anonymousWarnings are for the signs of Docker's use that have no client.
var anonymousWarnings = map[model.Reason]string{
	model.OverTCP: "something connected to the engine of DOCKER_HOST while the job ran: " +
		"if that was the job, its containers are not counted",
	model.BeganOnHost: "a container began on this host while the job ran: if it was the job's, it is not counted",
}

// warnAboutDaemons warns about work that the job has handed to a daemon, and that no figure includes.
func (b *builder) warnAboutDaemons(r *report.Report) {
	var hint string
	if !b.Containers {
		hint = "; drop --containers=false to count them where brood can"
	}
	clients := slices.Clone(b.DaemonClients)
	for _, name := range clients {
		switch {
		case handoff.IsDocker(name) && r.Job.ContainerTracking == report.Partial:
			warn(r, "the job ran %s, which used no local socket named docker.sock: "+
				"what a remote engine starts for it is not counted", name)
		case handoff.IsDocker(name):
			warn(r, "the job ran %s: the containers that its daemon starts are not counted%s", name, hint)
		case handoff.IsHostWide(name):
			warn(r, "the job ran %s: what a daemon starts for it, such as a container, is not counted", name)
		default:
			warn(r, "the job ran %s but did not start its daemon, so the work that the daemon did for it is not counted", name)
		}
	}
	for _, work := range b.Unattributed {
		isNamed := slices.Contains(clients, work.Client)
		isConnection := work.Why == model.NotFollowed || work.Why == model.OtherSocket || work.Why == model.OverTCP
		switch {
		case isAnonymous(work):
			warn(r, "%s", anonymousWarnings[work.Why])
			continue
		case isConnection && isNamed:
		case work.Why == model.NotFollowed:
			warn(r, untrackedWarnings[work.Why]+hint, work.Client)
		default:
			warn(r, untrackedWarnings[work.Why], work.Client)
		}
		if !isNamed {
			clients = append(clients, work.Client)
		}
	}
	r.Job.DaemonClients = clients
	if b.ContainersUnseen != nil && !r.Job.DockerUnused {
		warn(r, "brood could not follow Docker's containers: %v", b.ContainersUnseen)
	}
}

func isAnonymous(work model.Unattributed) bool { return work.Client == "" }

// noteEndedContainer covers a job that ran in a container, and was still open when that container ended.
func (b *builder) noteEndedContainer(r *report.Report) {
	init := b.EndedInit
	if init == nil {
		return
	}
	var first report.Process
	b.addFigures(&first, init)
	sentence := "the job's container ended while the job was open: its first process, " +
		init.Program.Label() + ", " + first.Fate()
	if !init.Exit.Status.Signaled() {
		warn(r, "%s", sentence)
		return
	}
	if !init.Exit.OOMKilled {
		sentence += ", as when a container is killed or removed"
	}
	// Every process in the container was killed, so the job might otherwise have done more, or leaked more.
	addGap(r, sentence)
}
