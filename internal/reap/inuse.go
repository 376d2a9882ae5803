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

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/track/event"
)

// checkUnused returns an error if a live process uses the directory, or if a process that is likely to use it
// cannot be read. names are the directory's paths. The processes in ignored are not checked.
func checkUnused(names []string, owner uint32, born time.Time, ignored []findings.Member) error {
	table, err := process.ReadTable()
	if err == nil {
		err = errors.Join(table.Errors...)
	}
	if err != nil {
		return fmt.Errorf("find who uses it: %w", err)
	}
	for _, p := range table.All {
		if slices.ContainsFunc(ignored, func(m findings.Member) bool { return m.ID == p.ID() }) {
			continue
		}
		u, err := process.Read(p.ID(), readUsage)
		// Every host has processes that brood may not read. Such a process matters only if it belongs to the
		// directory's owner and is newer than the directory. A sandboxed browser child is judged by its flags.
		unlikely := errors.Is(err, fs.ErrPermission) &&
			(u.uid != owner || u.browserChild || p.ID().StartedAt().Before(born))
		switch {
		case process.IsGone(err):
		case slices.ContainsFunc(names, u.dependsOn):
			return fmt.Errorf("%s (%d) uses it", nameOf(p.ID()), p.PID)
		case err != nil && !unlikely:
			return fmt.Errorf("find who uses it: %w", err)
		}
	}
	return nil
}

// usage is what a process uses of the file system.
type usage struct {
	uid          uint32
	browserChild bool
	// profiles are the possible paths of its own profile, both as given and with links resolved.
	profiles []string
	// paths are its executable, its working directory and its open files.
	paths []string
}

// dependsOn reports whether removing dir would take something from the process.
func (u usage) dependsOn(dir string) bool {
	isInside := func(name string) bool { return browser.Within(path.Clean(name), dir) }
	overlaps := func(profile string) bool {
		return isInside(profile) || browser.Within(dir, profile) && !holdsTempRoot(profile, leak.TempRoots())
	}
	return slices.ContainsFunc(u.paths, isInside) || slices.ContainsFunc(u.profiles, overlaps)
}

// readUsage returns what it could read, even together with an error.
func readUsage(dir process.Dir) (u usage, err error) {
	status, err := dir.Status()
	if err != nil {
		return u, err
	}
	raw, err := dir.Cmdline()
	invocation := browser.Parse(event.Image{Args: raw, Retitled: true})
	u = usage{uid: status.UID, browserChild: browser.ClaimOf(&invocation).IsTyped()}
	if err != nil || status.RSSBytes == nil { // An exiting process has no memory figures and no files.
		return u, err
	}
	cwd, cwdErr := dir.Link("cwd")
	for _, profile := range browser.ProfileCandidates(raw) {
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
	if errors.Is(cwdErr, fs.ErrNotExist) { // The main thread has exited.
		cwdErr = nil
	}
	return u, cmp.Or(cwdErr, exeErr, fdErr)
}
