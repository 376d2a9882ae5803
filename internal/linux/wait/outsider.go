package wait

import (
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
)

// readOutsider reads who a process is, and nothing of what it does.
func (t *thread) readOutsider(pid int) (Outsider, bool) {
	depth := len(t.namespacePIDs()) - 1
	outsider, err := process.ReadPID(pid, func(dir process.Dir) (Outsider, error) {
		status, err := dir.Status()
		if err != nil || status.RSSBytes == nil {
			return Outsider{}, unix.ESRCH // A zombie holds nothing.
		}
		name, err := dir.Read("comm")
		found := Outsider{PID: pid, Name: string(name[:max(len(name)-1, 0)]), UID: status.UID}
		if depth > 0 && depth < len(status.NSPIDs) {
			own, _ := t.readLink(t.proc, t.files+"ns/pid")
			theirs, err := dir.OuterNamespace(len(status.NSPIDs) - 1 - depth)
			if err == nil && own == "pid:["+strconv.FormatUint(theirs, 10)+"]" {
				found.NamespacePID = status.NSPIDs[depth]
			}
		}
		return found, err
	})
	return outsider, err == nil
}
