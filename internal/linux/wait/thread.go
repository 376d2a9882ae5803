package wait

import (
	"bytes"
	"errors"
	"io/fs"
	"strconv"
)

// thread is one that sleeps, while its waits are being worked out.
type thread struct {
	*member
	tid int
	call
	// flags are given to each of its waits.
	flags Flags
	// usedMemory says that the waits come from memory, which is theirs only as long as the call lasts.
	usedMemory bool
	// isOutdated says that the process has moved on from what the waits were worked out from.
	isOutdated bool
}

// call is the content of a thread's syscall file. Its number is -1 outside of a system call.
type call struct {
	number int
	args   [6]uint64
	// stack is 0 for a thread that has ended, or that is one of the kernel's workers.
	stack     uint64
	isRunning bool
}

func parseCall(content []byte) (c call) {
	number, rest, _ := bytes.Cut(content, []byte(" "))
	var err error
	if c.number, err = strconv.Atoi(string(number)); err != nil {
		return call{isRunning: true}
	}
	next := func() uint64 {
		var word []byte
		word, rest, _ = bytes.Cut(rest, []byte(" "))
		value, _ := strconv.ParseUint(string(bytes.TrimPrefix(word, []byte("0x"))), 16, 64)
		return value
	}
	for i := 0; i < len(c.args) && c.number >= 0; i++ {
		c.args[i] = next()
	}
	c.stack = next()
	return c
}

func (m *member) threadPath(tid int) string { return m.path + "task/" + strconv.Itoa(tid) }

func (m *member) readThreads() {
	switch {
	case m.stat.state == 'T':
	case m.stat.threads == 1:
		m.readThread(m.proc, strconv.Itoa(m.PID), m.PID)
	default:
		_ = m.forEachNumber(m.path+"task", m.readThread) // If this fails, the process has ended.
	}
}

// readThread adds the waits of the thread whose directory is name, or notes that it runs.
func (m *member) readThread(dir int, name string, tid int) {
	t := thread{member: m, tid: tid, flags: Flags{Main: tid == m.PID}}
	if m.descriptors == nil || m.stat.isCompat() || m.unknown == reasonNoCalls {
		t.explainWithoutCall()
		return
	}
	content, err := m.read(dir, name+"/syscall")
	if errors.Is(err, fs.ErrPermission) || m.denyCalls {
		if t.state() != 'Z' { // The files of a first thread that has ended belong to root.
			m.unknown = reasonNoCalls
			t.explainWithoutCall()
		}
		return
	} else if err != nil {
		return // The thread has ended.
	}
	if t.call = parseCall(content); t.isRunning {
		m.running = append(m.running, tid)
		return
	}
	if t.stack == 0 {
		return
	}
	waits, unknown := len(m.waits), m.unknown
	t.explain()
	if t.usedMemory && !t.isOutdated {
		content, err = m.read(dir, name+"/syscall")
		t.isOutdated = err != nil || parseCall(content) != t.call
	}
	if t.isOutdated {
		m.waits = m.waits[:waits]
		m.unknown = unknown
		m.running = append(m.running, tid)
	}
}

// follow returns a descriptor that the call names. If it is not the one that was listed, the process has run since,
// and the listing would give the wrong file and holders.
func (t *thread) follow(fd int) descriptor {
	d := descriptor{t.member, fd}
	if target, err := t.readLink(t.proc, t.files+"fd/"+strconv.Itoa(fd)); err == nil && target != d.target() {
		t.isOutdated = true
	}
	return d
}

// add notes one of the thread's waits.
func (t *thread) add(w Wait) {
	w.Main = t.flags.Main
	w.Polled = t.flags.Polled
	w.HasTimeout = t.flags.HasTimeout
	w.IsNew = w.Main && !w.Polled && t.Since.hasWoken(t.member)
	t.waits = append(t.waits, w)
}

// giveUp notes why one of the thread's waits is missing.
func (t *thread) giveUp(reason string) {
	if t.unknown == "" {
		t.unknown = reason
	}
}

// state returns the letter in the thread's stat file, or 0 if it has ended.
func (t *thread) state() byte {
	s, _ := t.readStat(t.threadPath(t.tid) + "/stat")
	return s.state
}

// argument returns the memory that an argument points to, which may be less than was asked for.
func (t *thread) argument(n, size int) ([]byte, error) {
	t.usedMemory = true
	return t.readMemory(t.args[n], make([]byte, size))
}

// integer returns an argument of the C type int.
func (t *thread) integer(n int) int { return int(int32(t.args[n])) }
