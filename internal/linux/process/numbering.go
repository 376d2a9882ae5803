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

// Numbering is how a process in other namespaces than brood's numbers things. The zero value is brood's own.
type Numbering struct {
	// Namespace is the init of its PID namespace.
	Namespace event.ID
	// Offset is how far its boot clock, and so each start time, is ahead.
	Offset event.Time
	// Users is nil if its UIDs are brood's.
	Users []user.IDMap
}

// OverflowUID is what the kernel shows for a user that a namespace has no number for.
const OverflowUID = 65534

// IsOwn reports whether the numbers are brood's.
func (n Numbering) IsOwn() bool { return n.Namespace == event.ID{} && n.Offset == 0 && n.Users == nil }

// Shows reports whether a process has a number.
func (n Numbering) Shows(nesting *event.Nesting) bool {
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

// Users returns how the process's user namespace maps UIDs to those of brood's. Of
// brood's own, it returns the map to the namespace above.
func (d Dir) Users() ([]user.IDMap, error) {
	content, err := d.Read("uid_map")
	if errors.Is(err, unix.ENOENT) {
		return nil, nil // a kernel without user namespaces
	} else if err != nil {
		return nil, err
	}
	users, err := user.ParseIDMap(bytes.NewReader(content))
	return users, d.explain("uid_map", err)
}

// ErrOffsetUnknown is for a process that has made a time namespace for its children, of which alone /proc tells.
var ErrOffsetUnknown = errors.New("its children get another time namespace than its own")

// BootOffset returns what the process's time namespace adds to the boot clock.
func (d Dir) BootOffset() (event.Time, error) {
	own, err := d.Link("ns/time")
	if errors.Is(err, unix.ENOENT) {
		return 0, nil // a kernel without time namespaces
	} else if err != nil {
		return 0, err
	}
	if next, err := d.Link("ns/time_for_children"); err != nil || next != own {
		return 0, errors.Join(err, ErrOffsetUnknown)
	}
	content, err := d.Read("timens_offsets")
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(content), "boottime")
	var seconds, nanoseconds int64
	_, err = fmt.Sscan(line, &seconds, &nanoseconds)
	return event.Time(seconds*int64(time.Second) + nanoseconds), d.explain("timens_offsets", err)
}

// OuterNamespace returns the inode of the PID namespace that lies so many levels around the process's own.
func (d Dir) OuterNamespace(levels int) (uint64, error) {
	fd, err := unix.Openat(int(d.Fd()), "ns/pid", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	for ; err == nil && levels > 0; levels-- {
		inner := fd
		fd, err = unix.IoctlRetInt(inner, unix.NS_GET_PARENT)
		unix.Close(inner)
	}
	if err != nil {
		return 0, d.explain("ns/pid", err)
	}
	defer unix.Close(fd)
	id, err := FileIDOf(fd)
	return id.Inode, err
}

// Thread returns brood's number for the thread of the process that has this number
// in the namespace at a depth below brood's.
func (d Dir) Thread(number, depth int) (int, error) {
	names := []string{strconv.Itoa(number)}
	if depth > 0 {
		var err error
		if names, err = d.list("task"); err != nil {
			return 0, err
		}
	}
	for _, name := range names {
		status, _ := d.Read("task/" + name + "/status") // A thread that has ended has no numbers.
		_, rest, _ := strings.Cut(string(status), "\nNSpid:")
		line, _, _ := strings.Cut(rest, "\n")
		if numbers := strings.Fields(line); depth < len(numbers) && numbers[depth] == strconv.Itoa(number) {
			return strconv.Atoi(name)
		}
	}
	return 0, fmt.Errorf("process %d has no thread %d", d.PID(), number)
}
