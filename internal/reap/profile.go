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

// Profiles are directories to remove, now that their browsers have ended.
type Profiles struct {
	List []findings.Profile
	// A directory made before BornAfter was not made for its browser, and is
	// left with the reason TooOld.
	BornAfter time.Time
	TooOld    error
	// Objection, unless nil, is a reason to leave them all.
	Objection error
}

// Remove removes each profile that the rules permit, with its owner's rights.
// A path that several browsers used gets one result.
func (ps Profiles) Remove() []Removal { return ps.removeAll(nil, true) }

// preview tells what Remove would do once those members have ended.
func (ps Profiles) preview(ending []findings.Member) []Removal { return ps.removeAll(ending, false) }

func (ps Profiles) removeAll(ending []findings.Member, remove bool) []Removal {
	var removals []Removal
	roots := leak.TempRoots()
	for _, profile := range mergeByPath(ps.List) {
		err := ps.removeOne(profile, roots, ending, remove)
		removals = append(removals, Removal{Path: profile.Path, Removed: remove && err == nil, Err: err})
	}
	return removals
}

// mergeByPath lets a doubt about any use of a path stand for all.
func mergeByPath(profiles []findings.Profile) []findings.Profile {
	var merged []findings.Profile
	index := map[string]int{}
	for _, profile := range profiles {
		if i, seen := index[profile.Path]; !seen || profile.Path == "" {
			index[profile.Path], merged = len(merged), append(merged, profile)
		} else if profile.Doubt != nil {
			merged[i] = profile
		}
	}
	return merged
}

func (ps Profiles) removeOne(profile findings.Profile, roots []string, ending []findings.Member, remove bool) error {
	if err := cmp.Or(profile.Doubt, ps.Objection); err != nil {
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
		return explainOpen(err)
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
	if err := findUser([]string{profile.Path, path.Join(resolvedRoot, inside)}, profile.UID, born, ending); err != nil {
		return err
	}
	return asUser(profile.UID, profile.GID, func() error { return removeTree(rootFD, inside, id, remove) })
}

// splitAtTempRoot finds the nearest temp root strictly above a profile.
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

// inspect applies the rules that concern the directory itself.
func (ps Profiles) inspect(rootFD int, inside string, profile findings.Profile) (born time.Time, id process.FileID, err error) {
	fd, err := openBelow(rootFD, inside, unix.O_PATH)
	if err != nil {
		return born, id, explainOpen(err)
	}
	defer unix.Close(fd)
	var st unix.Statx_t
	if err := unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_UID|unix.STATX_BTIME, &st); err != nil {
		return born, id, fmt.Errorf("statx: %w", err)
	}
	born = time.Unix(st.Btime.Sec, int64(st.Btime.Nsec))
	switch id, err = process.FileIDOf(fd); {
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

func explainOpen(err error) error {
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
