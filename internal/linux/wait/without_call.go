package wait

import "github.com/brood/brood/internal/linux/socket"

// explainWithoutCall is for a thread whose system call cannot be used. Yama denies that to a user who is no ancestor,
// but leaves wchan and the descriptors. A call's descriptor is then known only if no other could be meant.
func (t *thread) explainWithoutCall() {
	state := t.state()
	if state == 'R' {
		t.running = append(t.running, t.tid)
	}
	if t.descriptors == nil {
		return
	}
	if t.stat.isCompat() {
		t.giveUp(reasonCompat)
	}
	if state != 'S' && state != 'D' {
		return
	}
	switch t.place() {
	case inChildWait:
		t.waitForChild(anyChild)
	case inSignalWait:
		t.waitForSignal(t.catchesChildren())
	case inSleep:
		t.sleepOn(Timer, true)
	case inFutex:
		t.add(Wait{On: Thread})
	case inFileSystem:
		t.add(Wait{On: Disk})
	case inLock:
		t.waitForListedLock()
	case inPipeRead:
		t.waitForOnlyPipe(PipeRead, toRead)
	case inPipeWrite:
		t.waitForOnlyPipe(PipeWrite, toWrite)
	case inAccept:
		if d, ok := t.onlyDescriptor(descriptor.listens); ok {
			t.blockOn(d.fd, toRead)
		}
	case inEpoll:
		t.watchEveryEpoll()
	}
}

func (t *thread) waitForOnlyPipe(kind Kind, way direction) {
	d, ok := t.onlyDescriptor(func(d descriptor) bool {
		return (d.kind() == pipeFile || d.kind() == pathFile) && d.isOpenFor(way)
	})
	if ok {
		t.waitForPipe(d, way)
	} else {
		t.add(Wait{On: kind, Flags: Flags{PIDsIncomplete: true}})
	}
}

// watchEveryEpoll cannot tell which instance is the thread's own, so none of the waits is the first thread's.
func (t *thread) watchEveryEpoll() {
	t.flags = Flags{Polled: true, Main: t.stat.threads == 1}
	for fd := range t.descriptors {
		if (descriptor{t.member, fd}).kind() == epollFile {
			t.watchEpoll(fd, 0)
		}
	}
	if t.tid == t.PID && t.catchesChildren() && len(t.children[t.PID]) > 0 {
		t.flags.Main = true
		t.waitForChild(anyChild)
	}
}

func (d descriptor) listens() bool {
	s, _ := d.socket(d.target())
	return s != nil && s.Protocol == socket.ProtocolTCP && s.State == socket.Listen
}

// onlyDescriptor returns the lowest descriptor that matches, if all those that do are of one file.
func (m *member) onlyDescriptor(matches func(descriptor) bool) (found descriptor, ok bool) {
	for fd := range m.descriptors {
		switch d := (descriptor{m, fd}); {
		case !matches(d):
		case ok && d.target() != found.target():
			return descriptor{}, false
		case !ok || fd < found.fd:
			found = d
			ok = true
		}
	}
	return found, ok
}
