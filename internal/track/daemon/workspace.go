package daemon

import (
	"path"
	"slices"
	"strings"

	"github.com/brood/brood/internal/linux/process"
)

// maxFolders bounds the folders of a workspace, since a job can visit any number.
const maxFolders = 64

// workspace is the folders in which a job runs. A process runs in it if its directory is one of them, or lies below
// or above one. The root of a repository is above the package in which a job runs.
type workspace struct {
	homes   []string
	folders []folder
}

// folder is a directory as a process of the job sees it.
type folder struct {
	path string
	// mounts is that process's mount namespace. In another one, the same path may lead elsewhere.
	mounts string
	id     process.FileID
}

// isHome reports whether processes run in a directory only because nobody chose another.
func (w *workspace) isHome(dir string) bool {
	return dir == "/" || dir == "/root" || dir == "/home" || path.Dir(dir) == "/home" || slices.Contains(w.homes, dir)
}

// isCommon reports whether a directory holds the files of unrelated programs.
func (w *workspace) isCommon(dir string) bool {
	switch dir {
	case "/tmp", "/var", "/var/tmp", "/var/lib", "/dev/shm", "/run", "/etc", "/usr", "/usr/local", "/opt", "/srv", "/mnt":
		return true
	}
	return w.isHome(dir)
}

// add adds the current directory of a process unless isExcluded accepts it, and reports whether the workspace grew.
func (w *workspace) add(dir process.Dir, isExcluded func(string) bool) bool {
	cwd, err := dir.Link("cwd")
	isKnown := slices.ContainsFunc(w.folders, func(f folder) bool { return isWithin(cwd, f.path) })
	if err != nil || isKnown || isExcluded(cwd) || len(w.folders) == maxFolders {
		return false
	}
	mounts, mountsErr := dir.Link("ns/mnt")
	id, err := dir.FileID("cwd")
	if mountsErr != nil || err != nil {
		return false
	}
	w.folders = append(w.folders, folder{cwd, mounts, id})
	return true
}

// hasPath reports whether a directory is in the workspace, by its path alone.
func (w *workspace) hasPath(cwd string) bool {
	return slices.ContainsFunc(w.folders, func(f folder) bool { return w.isNear(cwd, f) })
}

func (w *workspace) isNear(cwd string, f folder) bool {
	return isWithin(cwd, f.path) || isWithin(f.path, cwd) && !w.isCommon(cwd)
}

// has is like hasPath, but also checks that the path means the same to the process as to the job.
func (w *workspace) has(dir process.Dir, cwd string) bool {
	mounts, err := dir.Link("ns/mnt")
	return err == nil && slices.ContainsFunc(w.folders, func(f folder) bool {
		return w.isNear(cwd, f) && (mounts == f.mounts || f.isSeenBy(dir))
	})
}

func (f folder) isSeenBy(dir process.Dir) bool {
	_, id, err := dir.Resolve(f.path)
	return err == nil && id == f.id
}

func isWithin(dir, parent string) bool {
	rest, ok := strings.CutPrefix(dir, parent)
	return ok && (rest == "" || rest[0] == '/')
}
