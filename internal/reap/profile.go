package reap

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report/findings"
)

// Profiles lists directories to remove after their browsers have exited.
type Profiles struct {
	List []findings.Profile
	// A directory that was created before BornAfter was not made for its browser. It is left in place, with
	// TooOld as the reason.
	BornAfter time.Time
	TooOld    error
	// LeaveAll, unless nil, is a reason to remove none of them.
	LeaveAll error
}

// Remove removes each profile that passes the safety checks, with its owner's permissions. A path that several
// browsers used gets one result.
func (ps Profiles) Remove() []Removal { return ps.removeAll(nil, true) }

// preview reports what Remove would do after the ignored processes have exited.
func (ps Profiles) preview(ignored []findings.Member) []Removal { return ps.removeAll(ignored, false) }

func (ps Profiles) removeAll(ignored []findings.Member, remove bool) []Removal {
	var removals []Removal
	roots := leak.TempRoots()
	for _, profile := range mergeByPath(ps.List) {
		err := ps.removeOne(profile, roots, ignored, remove)
		removals = append(removals, Removal{Path: profile.Path, Removed: remove && err == nil, Err: err})
	}
	return removals
}

// mergeByPath returns one entry for each path. If any entry for a path has a reason to leave it, that entry wins.
func mergeByPath(profiles []findings.Profile) []findings.Profile {
	var merged []findings.Profile
	index := map[string]int{}
	for _, profile := range profiles {
		if i, seen := index[profile.Path]; !seen || profile.Path == "" {
			index[profile.Path] = len(merged)
			merged = append(merged, profile)
		} else if profile.Err != nil {
			merged[i] = profile
		}
	}
	return merged
}

func (ps Profiles) removeOne(profile findings.Profile, roots []string, ignored []findings.Member, remove bool) error {
	if err := cmp.Or(profile.Err, ps.LeaveAll); err != nil {
		return err
	}
	if browser.IsCypressProfile(profile.Path) {
		return errors.New("Cypress keeps its settings there") //nolint:staticcheck // a proper name
	}
	root, inside, err := splitAtTempRoot(profile.Path, roots)
	if err != nil {
		return err
	}
	rootFD, err := unix.Open(root, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return openError(err)
	}
	defer unix.Close(rootFD)
	born, id, err := ps.inspect(rootFD, inside, profile)
	if err != nil {
		return err
	}
	resolvedRoot, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", rootFD))
	if err != nil {
		return err
	}
	names := []string{profile.Path, path.Join(resolvedRoot, inside)}
	if err := checkUnused(names, profile.UID, born, ignored); err != nil {
		return err
	}
	return asUser(profile.UID, profile.GID, func() error { return removeTree(rootFD, inside, id, remove) })
}

// splitAtTempRoot returns the nearest temp root strictly above a profile, and the profile's path inside it.
func splitAtTempRoot(profile string, roots []string) (root, inside string, err error) {
	if !path.IsAbs(profile) || profile != path.Clean(profile) {
		return "", "", errors.New("its path depends on a working directory or on links")
	}
	if holdsTempRoot(profile, roots) {
		return "", "", errors.New("it is a temp root itself, or holds one")
	}
	for _, candidate := range roots {
		if browser.Within(profile, candidate) && len(candidate) > len(root) {
			root = candidate
		}
	}
	if root == "" {
		return "", "", fmt.Errorf("it is not below a temp root (%s)", strings.Join(roots, ", "))
	}
	return root, profile[len(root)+1:], nil
}

func holdsTempRoot(dir string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return browser.Within(root, dir) })
}

// inspect checks the directory's identity, owner and age.
func (ps Profiles) inspect(rootFD int, inside string, profile findings.Profile) (time.Time, process.FileID, error) {
	var born time.Time
	var id process.FileID
	fd, err := openBelow(rootFD, inside, unix.O_PATH)
	if err != nil {
		return born, id, openError(err)
	}
	defer unix.Close(fd)
	var st unix.Statx_t
	if err := unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_UID|unix.STATX_BTIME, &st); err != nil {
		return born, id, fmt.Errorf("statx: %w", err)
	}
	born = time.Unix(st.Btime.Sec, int64(st.Btime.Nsec))
	id, err = process.FileIDOf(fd)
	switch {
	case err != nil:
	case profile.File != nil && *profile.File != id:
		err = errors.New("it is not the directory that the browser used")
	case st.Uid != profile.UID:
		err = fmt.Errorf("it belongs to user %d, and its browser ran as user %d", st.Uid, profile.UID)
	case st.Mask&unix.STATX_BTIME == 0:
		err = errors.New("its file system does not tell when it was made")
	case born.Before(ps.BornAfter):
		err = ps.TooOld
	}
	return born, id, err
}

func openError(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return leak.ErrNoProfile
	case errors.Is(err, unix.ELOOP):
		return errors.New("it is a link, or lies behind one")
	case errors.Is(err, unix.EXDEV):
		return errors.New("it is a mount point, or lies behind one")
	case errors.Is(err, unix.ENOTDIR):
		return errors.New("it is not a directory")
	}
	return fmt.Errorf("open it: %w", err)
}
