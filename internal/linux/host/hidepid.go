package host

import (
	"os"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// ShowsOtherUsers reports whether the /proc of a process is known to show the processes of other users.
func ShowsOtherUsers(pid int) bool {
	table, err := os.Open("/proc/" + strconv.Itoa(pid) + "/mountinfo")
	if err != nil {
		return false
	}
	defer table.Close()
	// The last mount covers the others.
	mounts, err := mountinfo.GetMountsFromReader(table, func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != "/proc", false })
	return err == nil && len(mounts) > 0 && !strings.Contains(mounts[len(mounts)-1].VFSOptions, "hidepid=")
}
