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

// findUser fails if a live process uses the directory that has these names, or
// if one that is likely to cannot be read.
func findUser(names []string, owner uint32, born time.Time, ending []findings.Member) error {
	table, err := process.ReadTable()
	if err == nil {
		err = errors.Join(table.Faults...)
	}
	if err != nil {
		return fmt.Errorf("find who uses it: %w", err)
	}
	for _, p := range table.All {
		if slices.ContainsFunc(ending, func(m findings.Member) bool { return m.ID == p.ID() }) {
			continue
		}
		u, err := process.Read(p.ID(), readUsage)
		// Every host has processes that we may not read. One matters if it is the
		// owner's and came after the profile, unless it is a browser's sandboxed
		// child, whose flags tell.
		unlikely := errors.Is(err, fs.ErrPermission) && (u.uid != owner || u.typed || p.ID().StartedAt().Before(born))
		switch {
		case process.IsGone(err):
		case slices.ContainsFunc(names, u.touches):
			return fmt.Errorf("%s (%d) uses it", nameOf(p.ID()), p.PID)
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
	isInside := func(name string) bool { return browser.Within(path.Clean(name), dir) }
	overlaps := func(profile string) bool {
		return isInside(profile) || browser.Within(dir, profile) && !holdsTempRoot(profile, leak.TempRoots())
	}
	return slices.ContainsFunc(u.paths, isInside) || slices.ContainsFunc(u.profiles, overlaps)
}

// readUsage returns what it could read, even with an error.
func readUsage(dir process.Dir) (u usage, err error) {
	status, err := dir.Status()
	if err != nil {
		return u, err
	}
	raw, err := dir.Cmdline()
	invocation := browser.Parse(event.Image{Args: raw, Retitled: true})
	u = usage{uid: status.UID, typed: browser.ClaimOf(&invocation).IsTyped()}
	if err != nil || status.RSSBytes == nil { // A process on its way out has no files.
		return u, err
	}
	cwd, cwdErr := dir.Link("cwd")
	for _, profile := range browser.ProfileReadings(raw) {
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
