package build

import (
	"cmp"

	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/failure"
	"github.com/brood/brood/internal/version"
	"github.com/brood/brood/procfs"
)

// Environment describes where a job runs. It comes from the job's client, because an agent may run elsewhere.
type Environment struct {
	report.Identity
	MemoryLimit *cgroup.Limit
	// Room is the memory in bytes that was available to the job at its start, or nil if that is unknown.
	Room *uint64
}

// SetEnvironment adds env to a report, together with the current use of the memory limit.
func SetEnvironment(r *report.Report, env Environment) {
	r.Job.Name = cmp.Or(env.Name, r.NameAfter(env.NamePrefix))
	r.Job.Shard = env.Shard
	r.Job.CI = env.CI
	r.Host.RoomBytes = env.Room
	r.Host.MemoryLimitBytes, r.Host.LimitUse = nil, nil
	setFits(r)
	if env.MemoryLimit == nil {
		return
	}
	r.Host.MemoryLimitBytes = new(env.MemoryLimit.Bytes)
	if cache, kernel := env.MemoryLimit.Usage(); cache != nil || kernel != nil {
		r.Host.LimitUse = &report.LimitUse{CacheBytes: cache, KernelBytes: kernel}
	}
}

// SetStatus adds the command's status, as its parent collected it.
func SetStatus(r *report.Report, status int) {
	r.Job.Status = &status
	r.Failure = failure.Find(r)
}

// Hosting says how the agent handled a job.
type Hosting struct {
	// Shared is set if the agent serves other jobs too, which makes the cost of this one unknown.
	Shared bool
	// MaxListed is how many processes the agent could list, if that is fewer than were requested, and otherwise 0.
	MaxListed int
	// Abandoned is set if the agent stopped while the job was open.
	Abandoned bool
	// Container is the container from which the job was opened, if any.
	Container string
}

// SetHosting adds h to a report.
func SetHosting(r *report.Report, h Hosting) {
	if h.Shared {
		r.Cost = report.Cost{}
	}
	if h.MaxListed > 0 && len(r.Folded) > 0 {
		warn(r, "the agent had room to list only %d of this job's processes; the totals are exact", h.MaxListed)
	}
	r.Job.Open = r.Job.Open && !h.Abandoned
	r.Job.Container = h.Container
}

// thisHost describes the machine. The memory limit is left to [SetEnvironment].
func thisHost() report.Host {
	h := host.Describe()
	return report.Host{
		Name: h.Name, Kernel: h.Kernel, Arch: h.Arch, BootID: h.BootID, CPUs: h.CPUs, MemoryBytes: h.MemoryBytes,
		CPUModel: h.CPUModel, Brood: version.String(),
	}
}

func ownCost() report.Cost {
	cost := report.Cost{CPU: new(report.MillisOf(process.OwnCPU()))}
	// ru_maxrss would be wrong here, because it starts at the size of the process that started brood.
	self, _ := procfs.Default().Self() // If this fails, so does the read.
	if status, err := process.ReadPID(self, process.Dir.Status); err == nil {
		cost.PeakRSSBytes = status.PeakRSSBytes
	}
	return cost
}
