package reap

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	chromium "github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/leak"
	procdir "github.com/brood/brood/internal/proc"
	"github.com/brood/brood/procfs"
)

// findUser fails if a live process uses the directory that has these names, or
// if one that is likely to cannot be read.
func findUser(proc procfs.FS, names []string, owner uint32, born time.Time, doomed []leak.Member) error {
	pids, err := proc.PIDs()
	if err != nil {
		return fmt.Errorf("find who uses it: %w", err)
	}
	ignored := map[leak.ID]bool{}
	for _, member := range doomed {
		ignored[member.ID] = true
	}
	for _, pid := range pids {
		stat, err := proc.Stat(pid)
		if procdir.IsGone(err) || errors.Is(err, fs.ErrPermission) || err == nil && (stat.Ended() || ignored[idOf(stat)]) {
			continue
		}
		var u usage
		if err == nil {
			u, err = readUsage(proc, idOf(stat))
		}
		// Every host has processes that we may not read. One matters if it is the
		// owner's and came after the profile, unless it is a browser's sandboxed
		// child, whose flags tell.
		unlikely := errors.Is(err, fs.ErrPermission) && (u.uid != owner || u.typed || idOf(stat).StartedAt().Before(born))
		switch {
		case procdir.IsGone(err):
		case slices.ContainsFunc(names, u.touches):
			return fmt.Errorf("%s (%d) uses it", stat.Name, pid)
		case err != nil && !unlikely:
			return fmt.Errorf("find who uses it: %w", err)
		}
	}
	return nil
}

type usage struct {
	uid   uint32
	typed bool
	// profiles are what its own profile may be, as named and without links.
	profiles []string
	// paths are those that it has as its program or directory, or open.
	paths []string
}

// touches reports whether to remove dir would take something from the process.
func (u usage) touches(dir string) bool {
	isInside := func(name string) bool { return chromium.Within(path.Clean(name), dir) }
	overlaps := func(profile string) bool {
		return isInside(profile) || chromium.Within(dir, profile) && !holdsTempRoot(profile, leak.TempRoots())
	}
	return slices.ContainsFunc(u.paths, isInside) || slices.ContainsFunc(u.profiles, overlaps)
}

// readUsage returns what it could read, even with an error.
func readUsage(proc procfs.FS, id leak.ID) (u usage, err error) {
	process, err := proc.Open(id.Member())
	if err != nil {
		return u, err
	}
	defer process.Close()
	dir := procdir.Dir{Process: process}
	status, err := dir.Status()
	if err != nil {
		return u, err
	}
	raw, err := dir.Cmdline()
	u = usage{uid: status.UID, typed: chromium.ParseCommand(raw).Type() != ""}
	if err != nil || status.RSSBytes == nil { // a kernel thread has no files
		return u, err
	}
	cwd, cwdErr := dir.Link("cwd")
	for _, profile := range chromium.ProfileReadings(raw) {
		if !path.IsAbs(profile) {
			profile = cwd + "/" + profile
		}
		u.profiles = append(u.profiles, path.Clean(profile))
		if resolved, _, err := dir.Resolve(profile); err == nil {
			u.profiles = append(u.profiles, resolved)
		}
	}
	executable, exeErr := dir.Executable()
	descriptors, fdErr := dir.Descriptors()
	u.paths = slices.AppendSeq([]string{cwd, executable}, maps.Values(descriptors))
	if errors.Is(cwdErr, fs.ErrNotExist) { // its main thread has ended
		cwdErr = nil
	}
	return u, cmp.Or(cwdErr, exeErr, fdErr)
}
