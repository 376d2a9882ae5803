package build

import (
	"github.com/brood/brood/internal/linux/cgroup"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/version"
	"github.com/brood/brood/procfs"
)

// Surroundings is what a job shares with its client, and a collector elsewhere cannot know.
type Surroundings struct {
	CI          *report.CI
	MemoryLimit *cgroup.Limit
	// Room is from the job's start.
	Room *uint64
}

// SetSurroundings adds those to a report, with what uses the limit now.
func SetSurroundings(r *report.Report, s Surroundings) {
	r.Job.CI, r.Host.MemoryLimitBytes, r.Host.LimitUse, r.Host.RoomBytes = s.CI, nil, nil, s.Room
	if r.Workers != nil {
		r.Workers.Fit = r.Workers.FitIn(s.Room)
	}
	if s.MemoryLimit == nil {
		return
	}
	r.Host.MemoryLimitBytes = new(s.MemoryLimit.Bytes)
	if cache, kernel := s.MemoryLimit.Use(); cache != nil || kernel != nil {
		r.Host.LimitUse = &report.LimitUse{CacheBytes: cache, KernelBytes: kernel}
	}
}

// SetStatus adds the command's status, as its parent collected it.
func SetStatus(r *report.Report, status int) { r.Job.Status = &status }

// Hosting says how the agent treated a job.
type Hosting struct {
	// Shared says that the agent serves other jobs too, so that this one's cost is unknown.
	Shared bool
	// Room, unless 0, is how many processes it could list, which is fewer than were asked for.
	Room int
	// Abandoned says that it stopped while the job was open.
	Abandoned bool
	// Container is the one from which the job was opened, if any.
	Container string
}

// SetHosting adds that to a report.
func SetHosting(r *report.Report, h Hosting) {
	if h.Shared {
		r.Cost = report.Cost{}
	}
	if h.Room > 0 && len(r.Folded) > 0 {
		warn(r, "the agent had room to list only %d of this job's processes; the totals are exact", h.Room)
	}
	r.Job.Open, r.Job.Container = r.Job.Open && !h.Abandoned, h.Container
}

// thisHost describes the machine, but for the memory limit.
func thisHost() report.Host {
	h := host.Describe()
	return report.Host{Name: h.Name, Kernel: h.Kernel, Arch: h.Arch, BootID: h.BootID, CPUs: h.CPUs, MemoryBytes: h.MemoryBytes, Brood: version.String()}
}

func ownCost() report.Cost {
	cost := report.Cost{CPU: new(report.MillisOf(process.OwnCPU()))}
	// Not ru_maxrss, which begins at the size of whoever started brood.
	self, _ := procfs.Default().Self() // Without it, the read fails.
	if status, err := process.ReadPID(self, process.Dir.Status); err == nil {
		cost.PeakRSSBytes = status.PeakRSSBytes
	}
	return cost
}
