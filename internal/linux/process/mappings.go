package process

import (
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// OlderTmpfsPSS returns the process's proportional part of the pages that it maps from files in tmpfs which were
// created before a time. A file that has no name any more is taken to be newer.
func (d Dir) OlderTmpfsPSS(before time.Time) (uint64, error) {
	// maps is far quicker to read than smaps, and seldom has such a file.
	maps, err := d.Read("maps")
	if err != nil {
		return 0, err
	}
	isOlder := map[string]bool{}
	anyOlder := false
	for line := range strings.Lines(string(maps)) {
		path := deviceFreePath(line)
		if _, known := isOlder[path]; !known && path != "" {
			isOlder[path] = d.isOlderInTmpfs(path, before)
			anyOlder = anyOlder || isOlder[path]
		}
	}
	if !anyOlder {
		return 0, nil
	}
	smaps, err := d.Read("smaps")
	if err != nil {
		return 0, err
	}
	return sumFilePSS(string(smaps), isOlder), nil
}

// deviceFreePath returns the path in a line of maps, if the file is in a file system without a device, as tmpfs is.
func deviceFreePath(line string) string {
	const deviceField = 3
	fields := strings.Fields(line)
	start := strings.IndexByte(line, '/')
	if len(fields) <= deviceField || !strings.HasPrefix(fields[deviceField], "00:") || start < 0 {
		return ""
	}
	return strings.TrimSuffix(line[start:], "\n")
}

// sumFilePSS adds up the PSS of the mappings of some paths. It leaves out the pages that a private mapping has copied.
func sumFilePSS(smaps string, paths map[string]bool) (total uint64) {
	var wanted bool
	var rss, pss uint64
	for line := range strings.Lines(smaps) {
		key, rest, _ := strings.Cut(line, " ")
		if !strings.HasSuffix(key, ":") {
			wanted = paths[deviceFreePath(line)]
		}
		if !wanted {
			continue
		}
		kib, _ := strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(rest), " kB"), 10, 64) // Only sizes are used.
		switch key {
		case "Rss:":
			rss = kib
		case "Pss:":
			pss = kib
		case "Anonymous:":
			total += min(pss, rss-min(kib, rss)) << 10
		}
	}
	return total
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
