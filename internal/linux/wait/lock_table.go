package wait

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/linux/process"
)

// The families of locks, as /proc names them. An OFD lock belongs to an open file, as a flock does, and conflicts with
// POSIX locks.
const (
	familyFlock = "FLOCK"
	familyPOSIX = "POSIX"
	familyOFD   = "OFDLCK"
)

// fileLock is a lock that is held or wanted.
type fileLock struct {
	family      string
	isExclusive bool
	isWanted    bool
	// pid is -1 for an OFD lock. For a flock it is who took it, who may since have ended.
	pid int
	// file is "MAJOR:MINOR:INODE".
	file        string
	first, last int64
}

// parseLock parses a line such as "1: -> POSIX ADVISORY WRITE 812 08:01:4711 0 EOF".
func parseLock(line string) (l fileLock, ok bool) {
	_, line, _ = strings.Cut(line, ":")
	line, l.isWanted = strings.CutPrefix(strings.TrimSpace(line), "->")
	words := strings.Fields(line)
	if len(words) != 7 {
		return l, false
	}
	l.family = words[0]
	l.isExclusive = words[2] == "WRITE"
	l.file = words[4]
	var pidErr, firstErr, lastErr error
	l.pid, pidErr = strconv.Atoi(words[3])
	l.first, firstErr = strconv.ParseInt(words[5], 10, 64)
	if l.last = math.MaxInt64; words[6] != "EOF" {
		l.last, lastErr = strconv.ParseInt(words[6], 10, 64)
	}
	isLock := l.family == familyFlock || l.family == familyPOSIX || l.family == familyOFD
	return l, isLock && cmp.Or(pidErr, firstErr, lastErr) == nil
}

func (l fileLock) inode() string { return l.file[strings.LastIndexByte(l.file, ':')+1:] }

// blocks reports whether a held lock keeps another on its file from being granted.
func (l fileLock) blocks(wanted fileLock) bool {
	isOwn := l.family == familyPOSIX && wanted.family == familyPOSIX && l.pid == wanted.pid
	return !isOwn && (l.family == familyFlock) == (wanted.family == familyFlock) &&
		(l.isExclusive || wanted.isExclusive) && l.first <= wanted.last && wanted.first <= l.last
}

// heldLock is a lock that a member holds through one of its descriptors.
type heldLock struct {
	fileLock
	holder descriptor
	// mount is the ID in fdinfo, which has no device.
	mount string
}

// lockCache keeps what has been read about locks, since many processes may wait for one.
type lockCache struct {
	byTarget map[string][]heldLock
	// wantedBy and heldOn have the lines of /proc/locks, by PID and by file.
	wantedBy map[int][]fileLock
	heldOn   map[string][]fileLock
}

// locksOn returns the locks that members hold through descriptors with a given target.
func (r *reading) locksOn(target string) []heldLock {
	locks, isKnown := r.locks.byTarget[target]
	if isKnown {
		return locks
	}
	for _, d := range r.holders[target] {
		info := d.info()
		mount := valueOf(info, "mnt_id:")
		for line := range strings.Lines(string(info)) {
			if rest, isLock := strings.CutPrefix(line, "lock:"); isLock {
				if l, ok := parseLock(rest); ok {
					locks = append(locks, heldLock{l, d, mount})
				}
			}
		}
	}
	if r.locks.byTarget == nil {
		r.locks.byTarget = map[string][]heldLock{}
	}
	r.locks.byTarget[target] = locks
	return locks
}

// listedLocks reads /proc/locks once. That takes some milliseconds, in which no lock on the host changes hands.
func (r *reading) listedLocks() *lockCache {
	if r.locks.heldOn != nil {
		return &r.locks
	}
	r.locks.wantedBy = map[int][]fileLock{}
	r.locks.heldOn = map[string][]fileLock{}
	r.current.Store(nil)
	content, _ := process.ReadFile("/proc/locks") // If this fails, the holders stay unknown.
	for line := range strings.Lines(string(content)) {
		if l, ok := parseLock(line); ok && l.isWanted {
			r.locks.wantedBy[l.pid] = append(r.locks.wantedBy[l.pid], l)
		} else if ok {
			r.locks.heldOn[l.file] = append(r.locks.heldOn[l.file], l)
		}
	}
	return &r.locks
}
