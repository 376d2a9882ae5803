package wait

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

func (t *thread) flock() {
	wanted := fileLock{family: familyFlock, isExclusive: t.args[1]&unix.LOCK_EX != 0, last: math.MaxInt64}
	t.waitForLock(t.follow(t.integer(0)), familyFlock, &wanted)
}

func (t *thread) fcntl() {
	switch d := t.follow(t.integer(0)); t.integer(1) {
	case unix.F_SETLKW:
		t.waitForLock(d, familyPOSIX, t.wantedRange(familyPOSIX))
	case unix.F_OFD_SETLKW:
		t.waitForLock(d, familyOFD, t.wantedRange(familyOFD))
	default:
		t.otherCall()
	}
}

// wantedRange reads the argument of fcntl. It returns nil unless that gives the range by itself.
func (t *thread) wantedRange(family string) *fileLock {
	const sizeofFlock = 32
	raw, _ := t.argument(2, sizeofFlock)
	order := binary.NativeEndian
	if len(raw) < sizeofFlock || order.Uint16(raw[2:]) != io.SeekStart {
		return nil
	}
	wanted := fileLock{
		family: family, pid: t.PID, isExclusive: order.Uint16(raw) == unix.F_WRLCK,
		first: int64(order.Uint64(raw[8:])), last: math.MaxInt64,
	}
	if length := int64(order.Uint64(raw[16:])); length < 0 {
		return nil
	} else if length > 0 {
		wanted.last = wanted.first + length - 1
	}
	return &wanted
}

// waitForLock looks for holders among the members' descriptors, which show everyone who has inherited a lock. It turns
// to /proc/locks if there is none, or if outsiders may share the lock with them. wanted may be nil.
func (t *thread) waitForLock(d descriptor, family string, wanted *fileLock) {
	info := d.info()
	mount, inode := valueOf(info, "mnt_id:"), valueOf(info, "ino:")
	var holders []int
	isShared := false
	if wanted != nil {
		for _, l := range t.locksOn(d.target()) {
			if l.mount == mount && l.inode() == inode && l.holder != d && l.blocks(*wanted) {
				holders = append(holders, l.holder.PID)
				isShared = isShared || !l.isExclusive
			}
		}
	}
	w := Wait{On: Lock, Detail: d.target()}
	if len(holders) == 0 || isShared {
		if request, ok := t.listedRequest(family, inode, wanted); ok {
			holders = append(holders, t.listedHolders(d, request, &w)...)
		}
	}
	t.addLock(w, holders)
}

// listedRequest finds the thread's request in /proc/locks, which gives the device of its file. A request for an OFD
// lock has no PID there, so it may not be told from another's.
func (t *thread) listedRequest(family, inode string, wanted *fileLock) (found fileLock, ok bool) {
	pid := t.PID
	if family == familyOFD {
		pid = -1
	}
	for _, l := range t.listedLocks().wantedBy[pid] {
		switch {
		case l.family != family || l.inode() != inode:
		case wanted != nil && (l.first != wanted.first || l.last != wanted.last || l.isExclusive != wanted.isExclusive):
		case ok && l != found:
			return fileLock{}, false
		default:
			found = l
			ok = true
		}
	}
	return found, ok
}

// waitForListedLock finds both the request and its file from /proc/locks.
func (t *thread) waitForListedLock() {
	requests := t.listedLocks().wantedBy[t.PID]
	if len(requests) == 1 {
		d, ok := t.onlyDescriptor(func(d descriptor) bool {
			return d.kind() == pathFile && valueOf(d.info(), "ino:") == requests[0].inode()
		})
		if ok {
			t.waitForLock(descriptor{t.member, t.withoutLock(d)}, requests[0].family, &requests[0])
			return
		}
	}
	t.add(Wait{On: Lock, Flags: Flags{PIDsIncomplete: true}})
}

// withoutLock prefers, among a member's descriptors of one file, one that holds no lock.
func (t *thread) withoutLock(d descriptor) int {
	for _, other := range t.holders[d.target()] {
		if other.member == t.member && valueOf(other.info(), "lock:") == "" {
			return other.fd
		}
	}
	return d.fd
}

// listedHolders returns who blocks a request in /proc/locks, and adds those that are no members to the wait.
func (t *thread) listedHolders(d descriptor, request fileLock, w *Wait) (pids []int) {
	for _, l := range t.locksOn(d.target()) {
		if l.file == request.file && l.holder != d && l.blocks(request) {
			pids = append(pids, l.holder.PID)
		}
	}
	for _, l := range t.listedLocks().heldOn[request.file] {
		isNamed := slices.ContainsFunc(w.Outsiders, func(o Outsider) bool { return o.PID == l.pid })
		if l.pid <= 0 || isNamed || !l.blocks(request) || len(w.Outsiders) == maxHolders/2 {
			continue
		}
		if m := t.byPID[l.pid]; m != nil {
			if m.descriptors == nil || m.holdsLockOn(l.file) {
				pids = append(pids, l.pid)
			}
		} else if outsider, ok := t.readOutsider(l.pid); ok {
			w.Outsiders = append(w.Outsiders, outsider)
		}
	}
	return pids
}

// holdsLockOn is false for a member that took a flock, and has left it to another.
func (m *member) holdsLockOn(file string) bool {
	for fd, target := range m.descriptors {
		if (descriptor{m, fd}).kind() == pathFile &&
			slices.ContainsFunc(m.locksOn(target), func(l heldLock) bool { return l.file == file && l.holder.member == m }) {
			return true
		}
	}
	return false
}

func (t *thread) addLock(w Wait, members []int) {
	slices.Sort(members)
	t.setHolders(&w, slices.Compact(members))
	for _, outsider := range w.Outsiders {
		w.PIDs = append(w.PIDs, outsider.PID)
		w.PIDsIncomplete = len(members) > maxHolders
	}
	slices.Sort(w.PIDs)
	t.add(w)
}
