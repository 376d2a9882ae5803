package wait

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Viewer is a user for whom a more privileged brood reads.
type Viewer struct {
	UID uint32
	// Namespace tells apart the users of different containers, so that one cannot use up another's share of threads.
	Namespace string
}

// isOpenToViewer reports whether the kernel would let the viewer read the member's descriptors. Where that depends on
// the viewer's capabilities, it assumes that there are none.
func (m *member) isOpenToViewer() bool {
	if m.Viewer == nil {
		return true
	}
	// The files of a process that is not dumpable, as after a setuid or setgid exec, belong to root.
	var files unix.Stat_t
	if m.enter() != nil || unix.Fstatat(m.proc, m.files+"fd", &files, 0) != nil || files.Uid != m.Viewer.UID {
		return false
	}
	status, _ := m.read(m.proc, m.files+"status") // If this fails, no user matches.
	uid := strconv.FormatUint(uint64(m.Viewer.UID), 10)
	if !strings.HasPrefix(valueOf(status, "Uid:"), uid+"\t"+uid+"\t"+uid+"\t") {
		return false
	}
	if m.Viewer.UID == 0 || strings.Trim(valueOf(status, "CapPrm:"), "0") == "" {
		return true
	}
	// Capabilities do not close a process to the user who made its user namespace, as a browser's sandbox does.
	namespace, err := m.open(m.proc, m.files+"ns/user", 0)
	if err != nil {
		return false
	}
	defer unix.Close(namespace)
	owner, err := unix.IoctlGetUint32(namespace, unix.NS_GET_OWNER_UID)
	return err == nil && owner == m.Viewer.UID
}
