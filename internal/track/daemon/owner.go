package daemon

import (
	"bytes"
	"os"
	"path"

	"github.com/moby/sys/user"

	"github.com/brood/brood/internal/linux/process"
)

// owner is the user of a job, and the place from which its report is read.
type owner struct {
	uid uint32
	// namespace is the inode of the report's PID namespace, which is depth levels below that of brood's /proc.
	namespace uint64
	depth     int
}

// readOwner takes the user from a process. init is the first process of the report's PID namespace, or zero for
// brood's own.
func readOwner(dir process.Dir, init process.ID) (owner, error) {
	status, err := dir.Status()
	o := owner{uid: status.EUID}
	if err != nil || init.PID == 0 {
		return o, err
	}
	err = process.With(init, func(dir process.Dir) error {
		status, err := dir.Status()
		if err != nil {
			return err
		}
		o.depth = max(len(status.NSPIDs)-1, 0)
		o.namespace, err = dir.OuterNamespace(0)
		return err
	})
	return o, err
}

// pidOf returns the PID by which the owner knows a process. It returns 0 if the process is another user's or is outside
// the owner's namespace, since an agent must tell nothing of those.
func (o owner) pidOf(dir process.Dir) int {
	status, err := dir.Status()
	switch {
	case err != nil || status.UID != o.uid || status.EUID != o.uid:
		return 0
	case o.depth == 0:
		return dir.PID()
	case len(status.NSPIDs) <= o.depth:
		return 0
	}
	if namespace, err := dir.OuterNamespace(len(status.NSPIDs) - 1 - o.depth); err != nil || namespace != o.namespace {
		return 0
	}
	return status.NSPIDs[o.depth]
}

// maxPasswdBytes has room for about 10,000 accounts.
const maxPasswdBytes = 1 << 20

// homes returns the owner's home directories, as far as they are known. dir is one of the owner's processes.
func (o owner) homes(dir process.Dir) (homes []string) {
	if home, err := os.UserHomeDir(); err == nil && int(o.uid) == os.Geteuid() {
		homes = append(homes, path.Clean(home))
	}
	passwd, _ := dir.ReadInRoot("/etc/passwd", maxPasswdBytes) // A container may have none.
	accounts, _ := user.ParsePasswdFilter(bytes.NewReader(passwd), func(u user.User) bool { return u.Uid == int(o.uid) })
	for _, account := range accounts {
		homes = append(homes, path.Clean(account.Home))
	}
	return homes
}
