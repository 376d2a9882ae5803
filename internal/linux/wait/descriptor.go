package wait

import (
	"strings"

	"golang.org/x/sys/unix"
)

// direction is the way that a thread wants data to go. Its values are the bits of a link's mode in /proc/PID/fd.
type direction uint32

const (
	toRead  direction = unix.S_IRUSR
	toWrite direction = unix.S_IWUSR
	// eitherWay is what an edge-triggered epoll asks for. Go's runtime does so for each descriptor, whether or not a
	// goroutine waits for it.
	eitherWay = toRead | toWrite
)

// fileKind is what the target of a descriptor's link says about it.
type fileKind uint8

const (
	otherFile fileKind = iota
	// pathFile is a regular file, a directory or a FIFO.
	pathFile
	pipeFile
	socketFile
	terminalFile
	// masterFile is the side of a pseudoterminal that an emulator holds.
	masterFile
	epollFile
	eventFile
	timerFile
	signalFile
	pidFile
	// watchFile reports changes to files.
	watchFile
)

var kindsByPrefix = []struct {
	prefix string
	kind   fileKind
}{
	{"pipe:", pipeFile}, {"socket:", socketFile},
	{"anon_inode:[eventpoll]", epollFile}, {"anon_inode:[eventfd]", eventFile}, {"anon_inode:[timerfd]", timerFile},
	{"anon_inode:[signalfd]", signalFile}, {"anon_inode:[pidfd]", pidFile}, {"pidfd:", pidFile},
	{"anon_inode:inotify", watchFile},
	{"/dev/ptmx", masterFile}, {"/dev/pts/ptmx", masterFile},
	{"/dev/pts/", terminalFile}, {"/dev/tty", terminalFile}, {"/dev/console", terminalFile}, {"/dev/hvc", terminalFile},
	{"/dev/shm/", pathFile}, {"/dev/", otherFile}, {"/proc/", otherFile}, {"/sys/", otherFile}, {"/", pathFile},
}

func (d descriptor) kind() fileKind {
	target := d.target()
	for _, entry := range kindsByPrefix {
		if strings.HasPrefix(target, entry.prefix) {
			return entry.kind
		}
	}
	return otherFile
}

// blockOn explains a read or a write that does not return.
func (t *thread) blockOn(fd int, way direction) {
	d := t.follow(fd)
	switch d.kind() {
	case pathFile:
		if t.place().isInPipe() {
			t.waitForPipe(d, way)
		} else if !t.waitsForDisk(d.target()) {
			t.giveUp(reasonFile)
		}
	case eventFile:
		t.add(Wait{On: Thread})
	case signalFile:
		t.waitForSignal(d.reportsChildren())
	default:
		if !t.waitFor(d, way) {
			t.giveUp(reasonFile)
		}
	}
}

// waitFor adds the wait for a descriptor that means the same to a read as to a poll. It returns false for any other.
func (t *thread) waitFor(d descriptor, way direction) bool {
	switch d.kind() {
	case pipeFile:
		t.waitForPipe(d, way)
	case socketFile:
		return t.waitForSocket(d, way)
	case terminalFile, masterFile:
		t.waitForTerminal(d, way)
	case timerFile:
		t.add(Wait{On: Timer})
	case watchFile:
		t.add(Wait{On: Timer, Detail: "files"})
	case pidFile:
		t.waitForPidfd(d)
	default:
		return false
	}
	return true
}

// transfer explains a call that moves data from one descriptor to another, and can wait for either.
func (t *thread) transfer(from, to int) {
	source, sink := t.follow(from), t.follow(to)
	switch place := t.place(); {
	case place == inPipeRead:
		t.waitForPipe(source, toRead)
	case place == inPipeWrite:
		t.waitForPipe(sink, toWrite)
	case source.kind() == pathFile && t.waitsForDisk(source.target()):
	case source.kind() == pipeFile && (place == inUnknown || sink.kind() == pipeFile):
		t.giveUp(reasonCall(t.number))
	case sink.kind() == socketFile || source.kind() == pathFile || source.kind() == pipeFile:
		t.blockOn(to, toWrite)
	default:
		t.blockOn(from, toRead)
	}
}
