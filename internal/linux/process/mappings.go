package process

import (
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// SharedMappings says whose shared memory a process maps, as far as its mappings show that.
type SharedMappings struct {
	// OlderPSS is its proportional part of the pages of older files in tmpfs. A file without a name is never older.
	OlderPSS uint64
	// Anonymous has the resident bytes of each shared anonymous region, by its inode. Only a fork passes one on.
	Anonymous map[uint64]uint64
}

// anonymousPath is how the kernel names a shared anonymous region.
const anonymousPath = "/dev/zero (deleted)"

// SharedMappings takes a file for older if it was created before the given time.
func (d Dir) SharedMappings(before time.Time) (SharedMappings, error) {
	// maps is far quicker to read than smaps, and seldom has a mapping of either kind.
	maps, err := d.Read("maps")
	if err != nil {
		return SharedMappings{}, err
	}
	isOlder := map[string]bool{}
	anyWanted := false
	for line := range strings.Lines(string(maps)) {
		path, _ := parseMapping(line)
		if _, known := isOlder[path]; !known && path != "" {
			isOlder[path] = d.isOlderInTmpfs(path, before)
			anyWanted = anyWanted || isOlder[path] || path == anonymousPath
		}
	}
	if !anyWanted {
		return SharedMappings{}, nil
	}
	smaps, err := d.Read("smaps")
	return sumMappings(string(smaps), isOlder), err
}

// parseMapping returns the file in a line of maps, if that is in a file system without a device, as tmpfs is.
func parseMapping(line string) (path string, inode uint64) {
	const deviceField, inodeField = 3, 4
	fields := strings.Fields(line)
	start := strings.IndexByte(line, '/')
	if len(fields) <= inodeField || !strings.HasPrefix(fields[deviceField], "00:") || start < 0 {
		return "", 0
	}
	inode, _ = strconv.ParseUint(fields[inodeField], 10, 64) // The kernel always writes a number here.
	return strings.TrimSuffix(line[start:], "\n"), inode
}

func sumMappings(smaps string, isOlder map[string]bool) SharedMappings {
	sums := SharedMappings{Anonymous: map[uint64]uint64{}}
	var path string
	var inode, rss, pss uint64
	for line := range strings.Lines(smaps) {
		key, rest, _ := strings.Cut(line, " ")
		if !strings.HasSuffix(key, ":") {
			path, inode = parseMapping(line)
		}
		if !isOlder[path] && path != anonymousPath {
			continue
		}
		kib, _ := strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(rest), " kB"), 10, 64) // Only sizes are used.
		switch {
		case key == "Rss:":
			rss = kib << 10
		case key == "Pss:":
			pss = kib << 10
		case key != "Anonymous:":
		case path == anonymousPath:
			sums.Anonymous[inode] += rss
		default:
			// A private mapping's copies are no pages of the file.
			sums.OlderPSS += min(pss, rss-min(kib<<10, rss))
		}
	}
	return sums
}

func (d Dir) isOlderInTmpfs(path string, before time.Time) bool {
	path, err := d.trimRoot(path)
	if err != nil {
		return false
	}
	fd, err := d.openInRoot(path, unix.O_NOFOLLOW)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var system unix.Statfs_t
	var file unix.Statx_t
	if unix.Fstatfs(fd, &system) != nil || system.Type != unix.TMPFS_MAGIC ||
		unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_BTIME|unix.STATX_CTIME, &file) != nil {
		return false
	}
	created := file.Btime
	if file.Mask&unix.STATX_BTIME == 0 { // Before Linux 5.18, tmpfs keeps only the time of the last change.
		created = file.Ctime
	}
	return time.Unix(created.Sec, int64(created.Nsec)).Before(before)
}
