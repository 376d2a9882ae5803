// Package host describes the machine that brood runs on, and reads the host-wide files of /proc.
package host

import (
	"math/bits"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// Info identifies a machine and one boot of it. A field that could not be read is empty or nil.
type Info struct {
	Name        string
	Kernel      string // the release, as from uname -r
	Arch        string // as Go names it
	BootID      string
	CPUs        int // the number that brood may run on
	CPUModel    string
	MemoryBytes *uint64
}

// Describe returns the Info of this machine.
func Describe() Info {
	info := Info{Arch: runtime.GOARCH, CPUs: runtime.NumCPU(), CPUModel: cpuModel(), MemoryBytes: totalMemory()}
	var uts unix.Utsname
	if unix.Uname(&uts) == nil {
		info.Name = unix.ByteSliceToString(uts.Nodename[:])
		info.Kernel = unix.ByteSliceToString(uts.Release[:])
	}
	if id, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err == nil {
		info.BootID = strings.TrimSpace(string(id))
	}
	return info
}

func totalMemory() *uint64 {
	var sys unix.Sysinfo_t
	if unix.Sysinfo(&sys) != nil {
		return nil
	}
	overflow, total := bits.Mul64(sys.Totalram, uint64(sys.Unit))
	if overflow != 0 || total == 0 {
		return nil
	}
	return &total
}
