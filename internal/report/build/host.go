package build

import (
	"syscall"
	"time"

	"github.com/brood/brood/internal/machine"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/version"
	"github.com/brood/brood/procfs"
)

// ThisHost describes the machine, but for the memory limit.
func ThisHost() report.Host {
	h := machine.Describe()
	return report.Host{Name: h.Name, Kernel: h.Kernel, Arch: h.Arch, BootID: h.BootID, CPUs: h.CPUs, MemoryBytes: h.MemoryBytes, Brood: version.String()}
}

func ownCost() report.Cost {
	var cost report.Cost
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		cost.CPU = new(report.MillisOf(time.Duration(usage.Utime.Nano() + usage.Stime.Nano())))
	}
	// Not ru_maxrss, which begins at the size of whoever started brood.
	pid, err := procfs.Default().Self()
	if err != nil {
		return cost
	}
	self, err := procfs.Default().Open(procfs.Member{PID: pid})
	if err != nil {
		return cost
	}
	defer self.Close()
	if status, err := self.Status(); err == nil {
		cost.PeakRSSBytes = status.PeakRSSBytes
	}
	return cost
}
