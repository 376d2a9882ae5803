package host

import (
	"os"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// ShowsOtherUsers reports whether the /proc that a process sees lists other users' processes,
// that is, whether it is mounted without hidepid. It returns false if the mounts cannot be read.
func ShowsOtherUsers(pid int) bool {
	table, err := os.Open("/proc/" + strconv.Itoa(pid) + "/mountinfo")
	if err != nil {
		return false
	}
	defer table.Close()
	onlyProc := func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != "/proc", false }
	mounts, err := mountinfo.GetMountsFromReader(table, onlyProc)
	// The last mount hides the earlier ones.
	return err == nil && len(mounts) > 0 && !strings.Contains(mounts[len(mounts)-1].VFSOptions, "hidepid=")
}
