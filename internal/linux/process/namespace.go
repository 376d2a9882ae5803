package process

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/moby/sys/user"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

// Numbering converts brood's PIDs, start times and UIDs to those that a process
// in other namespaces sees. The zero value stands for brood's own namespaces.
type Numbering struct {
	// Namespace identifies the PID namespace by its init process.
	Namespace event.ID
	// Offset is how far the boot clock of the time namespace is ahead of brood's.
	Offset event.Time
	// Users is the UID map of the user namespace, or nil if that is brood's.
	Users []user.IDMap
}

// OverflowUID is what the kernel shows for a user who is not mapped in a namespace.
const OverflowUID = 65534

// IsOwn reports whether all three namespaces are brood's, so that nothing needs converting.
func (n Numbering) IsOwn() bool { return n.Namespace == event.ID{} && n.Offset == 0 && n.Users == nil }

// IsVisible reports whether a process has a PID in the namespace, and so is visible there.
func (n Numbering) IsVisible(nesting *event.Nesting) bool {
	return n.Namespace == event.ID{} || nesting.PIDIn(n.Namespace) != 0
}

// ID converts the identity of a process.
func (n Numbering) ID(id event.ID, nesting *event.Nesting) event.ID {
	return event.ID{PID: nesting.PIDFor(n.Namespace, id.PID), Start: id.Start + n.Offset}
}

// UID converts one of brood's UIDs.
func (n Numbering) UID(uid uint32) uint32 {
	if n.Users == nil {
		return uid
	}
	for _, m := range n.Users {
		if at := int64(uid) - m.ParentID; at >= 0 && at < m.Count {
			return uint32(m.ID + at)
		}
	}
	return OverflowUID
}

// Users returns how the process's user namespace maps UIDs to those of brood's namespace.
// If the two are the same namespace, the kernel gives the map to its parent.
func (d Dir) Users() ([]user.IDMap, error) {
	content, err := d.Read("uid_map")
	if errors.Is(err, unix.ENOENT) {
		return nil, nil // The kernel has no user namespaces.
	} else if err != nil {
		return nil, err
	}
	users, err := user.ParseIDMap(bytes.NewReader(content))
	return users, d.wrapError("uid_map", err)
}

// errOffsetUnknown is for a process that has created a time namespace for its children.
// /proc then shows the offsets of that namespace, and not those of its own.
var errOffsetUnknown = errors.New("its children get another time namespace than its own")

// BootOffset returns what the process's time namespace adds to the boot clock.
func (d Dir) BootOffset() (event.Time, error) {
	own, err := d.Link("ns/time")
	if errors.Is(err, unix.ENOENT) {
		return 0, nil // The kernel has no time namespaces.
	} else if err != nil {
		return 0, err
	}
	if next, err := d.Link("ns/time_for_children"); err != nil || next != own {
		return 0, errors.Join(err, errOffsetUnknown)
	}
	content, err := d.Read("timens_offsets")
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(content), "boottime")
	var seconds, nanoseconds int64
	_, err = fmt.Sscan(line, &seconds, &nanoseconds)
	return event.Time(seconds*int64(time.Second) + nanoseconds), d.wrapError("timens_offsets", err)
}

// OuterNamespace returns the inode of the PID namespace that is the given number of levels above the process's own.
func (d Dir) OuterNamespace(levels int) (uint64, error) {
	fd, err := unix.Openat(int(d.Fd()), "ns/pid", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	for ; err == nil && levels > 0; levels-- {
		inner := fd
		fd, err = unix.IoctlRetInt(inner, unix.NS_GET_PARENT)
		unix.Close(inner)
	}
	if err != nil {
		return 0, d.wrapError("ns/pid", err)
	}
	defer unix.Close(fd)
	id, err := FileIDOf(fd)
	return id.Inode, err
}

// ThreadGroup returns the PID of the process, for a directory that was opened by the ID of one of its threads.
func (d Dir) ThreadGroup() (int, error) {
	status, err := d.Read("status")
	if err != nil {
		return 0, err
	}
	pid, err := KeyedNumber(string(status), "Tgid:", "")
	return int(pid), d.wrapError("status", err)
}

// Thread converts the ID of one of the process's threads to brood's PID namespace,
// from the namespace that is depth levels below it.
func (d Dir) Thread(tid, depth int) (int, error) {
	names := []string{strconv.Itoa(tid)}
	if depth > 0 {
		var err error
		if names, err = d.list("task"); err != nil {
			return 0, err
		}
	}
	for _, name := range names {
		status, _ := d.Read("task/" + name + "/status") // A thread that has ended does not match.
		if tids, _ := KeyedLine(string(status), "NSpid:"); depth < len(tids) && tids[depth] == strconv.Itoa(tid) {
			return strconv.Atoi(name)
		}
	}
	return 0, fmt.Errorf("process %d has no thread %d", d.PID(), tid)
}
