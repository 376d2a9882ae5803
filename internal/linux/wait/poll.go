package wait

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// maxPolled bounds the descriptors that are read from one call of poll or select.
	maxPolled = 1 << 16
	// maxEpollDepth is the kernel's limit on instances that watch each other.
	maxEpollDepth = 4
)

// poll explains a call that watches several descriptors. watchAll adds the wait for each.
func (t *thread) poll(hasTimeout bool, watchAll func()) {
	t.flags.Polled = true
	t.flags.HasTimeout = hasTimeout
	before := len(t.waits)
	watchAll()
	// An event loop learns of a child's end from a signal handler, which writes to the loop's own pipe.
	if t.flags.Main && t.catchesChildren() && len(t.children[t.PID]) > 0 {
		t.waitForChild(anyChild)
	}
	watchesOthers := len(t.waits) > before || t.unknown == reasonWatched || t.unknown == reasonPeers
	t.flags.Polled = watchesOthers
	switch {
	case hasTimeout:
		t.add(Wait{On: Timer})
	case watchesOthers:
	case t.stat.threads > 1:
		t.add(Wait{On: Thread})
	default:
		t.waitForSignal(false)
	}
}

// watch adds the waits for one descriptor. events has the bits of poll, which epoll shares.
func (t *thread) watch(fd int, events uint32, depth int) {
	d := descriptor{t.member, fd}
	var ways []direction
	if events&(unix.POLLIN|unix.EPOLLRDNORM) != 0 {
		ways = append(ways, toRead)
	}
	if events&(unix.POLLOUT|unix.EPOLLWRNORM) != 0 {
		ways = append(ways, toWrite)
	}
	if events&unix.EPOLLET != 0 && ways != nil {
		ways = []direction{eitherWay}
	}
	for _, way := range ways {
		switch d.kind() {
		case epollFile:
			t.watchEpoll(fd, depth+1)
		case pathFile: // A regular file is always ready, so this is a FIFO.
			t.waitForPipe(d, way)
		case signalFile:
			if len(t.children[t.PID]) > 0 && d.reportsChildren() {
				t.waitForChild(anyChild)
			}
		default:
			t.waitFor(d, way) // The rest, such as an eventfd, is how a loop wakes itself.
		}
	}
}

// watchEpoll reads lines such as "tfd: 5 events: 19 data: 5 pos:0 ino:3f sdev:e".
func (t *thread) watchEpoll(fd, depth int) {
	if depth > maxEpollDepth || t.polled[fd] && !t.flags.Main {
		return
	}
	if t.polled == nil {
		t.polled = map[int]bool{}
	}
	t.polled[fd] = true
	info := bytes.Clone(descriptor{t.member, fd}.info())
	if len(info) == 0 {
		t.giveUp(reasonWatched)
	}
	for line := range bytes.Lines(info) {
		if !bytes.HasPrefix(line, []byte("tfd:")) || t.ctx.Err() != nil {
			continue
		}
		if words := strings.Fields(string(line)); len(words) >= 8 {
			watched, _ := strconv.Atoi(words[1])
			events, _ := strconv.ParseUint(words[3], 16, 32)
			inode, _ := strconv.ParseUint(strings.TrimPrefix(words[7], "ino:"), 16, 64)
			if (descriptor{t.member, watched}).mayHaveInode(inode) {
				t.watch(watched, uint32(events), depth)
			}
		}
	}
}

// mayHaveInode is false if the number now stands for another file. epoll keeps watching the first while a copy is open.
func (d descriptor) mayHaveInode(inode uint64) bool {
	switch d.kind() {
	case pipeFile, socketFile:
		return strings.HasSuffix(d.target(), "["+strconv.FormatUint(inode, 10)+"]")
	case pathFile:
		return valueOf(d.info(), "ino:") == strconv.FormatUint(inode, 10)
	}
	return true
}

// watchArray reads the first argument of poll.
func (t *thread) watchArray() {
	const sizeofPollFd = 8
	count := int(min(uint32(t.args[1]), maxPolled))
	if count == 0 {
		return
	}
	array, _ := t.argument(0, count*sizeofPollFd)
	if len(array) < count*sizeofPollFd {
		t.giveUp(reasonWatched)
		return
	}
	for entry := range slices.Chunk(array, sizeofPollFd) {
		t.watch(int(int32(binary.NativeEndian.Uint32(entry))), uint32(binary.NativeEndian.Uint16(entry[4:])), 0)
	}
}

// watchSets reads the sets of select. On a little-endian machine, they can be read byte by byte.
func (t *thread) watchSets() {
	count := min(t.integer(0), maxPolled)
	for i, events := range []uint32{unix.POLLIN, unix.POLLOUT} {
		if count <= 0 || t.args[1+i] == 0 {
			continue
		}
		set, err := t.argument(1+i, (count+7)/8)
		if err != nil {
			t.giveUp(reasonWatched)
		}
		for fd := range min(count, 8*len(set)) {
			if set[fd/8]&(1<<(fd%8)) != 0 {
				t.watch(fd, events, 0)
			}
		}
	}
}
