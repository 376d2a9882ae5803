package engine

import (
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/internal/track/model"
	"github.com/brood/brood/internal/track/model/cpu"
)

// Snapshot is the model's state of a job, with what the engine and /proc add to it.
type Snapshot struct {
	model.Snapshot
	Source Source
	// Interval is the time between polls under Procfs.
	Interval  time.Duration
	StartedAt time.Time
	// KeepsWaits says that the kernel keeps the time that threads wait for a CPU.
	KeepsWaits bool
	// SeesRefusals says that the source has reported what the kernel refused.
	SeesRefusals bool
	// RefusedTasks is set without that. It is how often pids.max has refused a task to anyone in the job's cgroup.
	RefusedTasks int
	// Sampling is nil if copied pages and shared memory were both counted.
	Sampling *Sampling
	// Readings has an entry for each running member that could be read.
	Readings map[event.ID]Reading
	// Zombies is set only once the job is closed.
	Zombies []Zombie
	// Daemons lists those that worked while the job ran, and may have grown. It is empty under Procfs.
	Daemons []Daemon
}

// Sampling describes a job whose shared memory comes from samples of PSS.
type Sampling struct {
	// OnlyShared says that the kernel's charges gave the copied pages. Otherwise those come from the samples too.
	OnlyShared bool
	// Err is why BPF could not count the shared memory. It is nil under Procfs.
	Err error
	// Unreadable counts the members whose PSS brood was not allowed to read.
	Unreadable int
	// SharedKnown is false if there was no sample.
	SharedKnown bool
}

// SharedKnown reports whether the fields Shared and Memory of the snapshot's sums are known.
func (s *Snapshot) SharedKnown() bool { return s.Sampling == nil || s.Sampling.SharedKnown }

// Pace returns the pace of one of the snapshot's times. If that is not known, neither are its Wait and Starved.
func (s *Snapshot) Pace(t cpu.Time, wall time.Duration) (pace cpu.Pace, known bool) {
	return t.Pace(wall), s.KeepsWaits && t.HasWaits()
}

// snapshot calls take with the lock held, and then adds the readings from /proc without it.
func (j *Job) snapshot(take func() model.Snapshot) (*Snapshot, error) {
	e := j.engine
	s := &Snapshot{Source: e.opts.Source, StartedAt: j.startedAt, Readings: map[event.ID]Reading{}}
	if s.Source == Procfs {
		s.Interval = e.opts.Latency
	}
	e.confirmDrivers()
	began := process.Now()
	err := j.whileOpen(func() {
		e.catchUp(j.job)
		if e.failure == nil {
			e.fail(e.sampleCPU(j))
		}
		s.Snapshot = take()
		s.KeepsWaits = e.keepsWaits()
		s.SeesRefusals = j.seesRefusals
		s.Sampling = j.sampling()
	})
	if err != nil {
		return nil, err
	}
	for i := range s.Processes {
		p := &s.Processes[i]
		if p.Ended {
			continue
		}
		if _, status, err := process.Inspect(process.IDFromEvent(p.ID).Member()); err == nil {
			reading := Reading{RSS: status.RSSBytes, Private: status.PrivateBytes}
			s.Readings[p.ID] = reading
			reading.raisePeak(&p.Peak)
		}
	}
	s.IncludeMemberPeaks()
	s.RefusedTasks = j.refusedTasks.Count()
	s.Daemons = j.grownDaemons(s, began)
	if !s.Open {
		s.addPSS()
		s.Zombies = e.zombiesOf(s)
	}
	return s, nil
}
