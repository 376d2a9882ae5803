package wait

import (
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// endKey names one end of a pipe, or a socket. The inode tells apart two FIFOs that have one path.
type endKey struct {
	target, inode string
	way           direction
}

// holdersOf lists the members that have an end open, in order.
func (r *reading) holdersOf(end endKey) []int {
	pids, isKnown := r.ends[end]
	if isKnown {
		return pids
	}
	for _, d := range r.holders[end.target] {
		if d.isOpenFor(end.way) && (end.inode == "" || valueOf(d.info(), "ino:") == end.inode) {
			pids = append(pids, d.PID)
		}
	}
	slices.Sort(pids)
	pids = slices.Compact(pids)
	r.ends[end] = pids
	return pids
}

func (d descriptor) isOpenFor(way direction) bool {
	if d.kind() == socketFile {
		return true
	}
	var link unix.Stat_t
	name := d.files + "fd/" + strconv.Itoa(d.fd)
	return d.enter() == nil && unix.Fstatat(d.proc, name, &link, unix.AT_SYMLINK_NOFOLLOW) == nil &&
		link.Mode&uint32(way) != 0
}

// setHolders gives a wait the members that could end it.
func (r *reading) setHolders(w *Wait, pids []int) {
	w.PIDs = slices.Clone(pids[:min(len(pids), maxHolders)])
	w.PIDsIncomplete = w.PIDsIncomplete || len(pids) > maxHolders || len(pids) == 0 && r.hasUnread
}

// waitForPipe explains a wait for a pipe or a FIFO.
func (t *thread) waitForPipe(d descriptor, way direction) {
	if way == eitherWay {
		if way = d.blockedWay(); way == 0 {
			return
		}
	}
	end := endKey{target: d.target(), way: eitherWay &^ way}
	var w Wait
	if d.kind() == pathFile {
		end.inode = valueOf(d.info(), "ino:")
		w.Detail = d.target()
	}
	t.addChannel(d, way, w, t.holdersOf(end))
}

// addChannel adds a wait for a pipe or a pair of sockets, given the holders of the other end.
func (t *thread) addChannel(d descriptor, way direction, w Wait, holders []int) {
	_, holdsBothEnds := slices.BinarySearch(holders, t.PID)
	switch {
	case holdsBothEnds && t.flags.Polled && way == toRead && d.kind() != pathFile:
		return // An event loop wakes itself through such a pipe. A forked child may have inherited it.
	case holdsBothEnds && len(holders) == 1 && t.stat.threads > 1 && d.kind() != pathFile:
		t.add(Wait{On: Thread})
		return
	}
	t.setHolders(&w, holders)
	if len(holders) > 1 {
		w.PIDs = slices.DeleteFunc(w.PIDs, func(pid int) bool { return pid == t.PID })
	}
	stream := d.stream(way)
	w.On = PipeRead
	if way == toWrite {
		w.On = PipeWrite
	}
	if w.Detail == "" {
		w.Detail = stream
	}
	// A member that could not be read may be the writer, unless the oldest member has been given the same input.
	isJobsInput := t.members[0].descriptors[0] == d.target()
	if stream == "stdin" && len(holders) == 0 && (!w.PIDsIncomplete || isJobsInput) {
		w = Wait{On: Input, Detail: w.Detail}
	}
	t.add(w)
}

// stream returns the name of the standard stream that the descriptor is, or is a copy of.
func (d descriptor) stream(way direction) string {
	switch target := d.target(); {
	case way == toRead && target == d.descriptors[0]:
		return "stdin"
	case way == toWrite && target == d.descriptors[1] && d.fd != 2:
		return "stdout"
	case way == toWrite && target == d.descriptors[2]:
		return "stderr"
	}
	return ""
}

// blockedWay returns the direction in which a pipe would block, or 0 if it would not. If that cannot be found out,
// it takes the pipe to be empty, as most are.
func (d descriptor) blockedWay() direction {
	way := toWrite
	if d.isOpenFor(toRead) {
		way = toRead
	}
	if isReady, err := d.isReady(); err != nil {
		return way & toRead
	} else if isReady {
		return 0
	}
	return way
}

// isReady polls a copy of a pipe's descriptor. Unlike opening the pipe, that takes none of its locks.
func (d descriptor) isReady() (bool, error) {
	if d.kind() != pipeFile || d.enter() != nil {
		return false, unix.EINVAL
	}
	pidfd, err := unix.PidfdOpen(d.self.SystemPID(d.PID), 0)
	if err != nil {
		return false, err
	}
	defer unix.Close(pidfd)
	fd, err := unix.PidfdGetfd(pidfd, d.fd, 0)
	if err != nil {
		return false, err
	}
	defer unix.Close(fd)
	if target, err := d.readLink(d.proc, "self/fd/"+strconv.Itoa(fd)); err != nil || target != d.target() {
		return false, unix.EBADF
	}
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN | unix.POLLOUT}}, 0)
	return ready > 0, err
}
