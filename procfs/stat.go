package procfs

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
)

// Stat holds the identity, state and CPU time of a process, from /proc/PID/stat.
// A tick is a hundredth of a second.
type Stat struct {
	PID        int
	Name       string // arbitrary bytes, chosen by the process
	State      byte   // of the main thread: 'R', 'S', 'D', 'T', 'Z' and so on
	PPID       int    // the current parent, or 0 if it is outside this /proc
	Flags      uint32 // the kernel's PF_* bits
	TTY        int    // the controlling terminal's device number, or 0 for none
	CPUTicks   uint64 // in user and kernel mode, without children
	Threads    int    // counts an ended main thread until the process is reaped
	StartTicks uint64 // since boot
	StartStack uint64 // the address of the stack's bottom, or 0 if the reader may not see it

	Faults         uint64 // page faults, minor and major, without children
	ReapedFaults   uint64 // those of the children that it has waited for, and of theirs
	ReapedCPUTicks uint64 // the CPU time of the same
}

// Ended reports whether the process is a zombie or dead, with no live thread.
// State alone is not enough: it is 'Z' as soon as the main thread has ended.
func (s Stat) Ended() bool {
	return (s.State == 'Z' || s.State == 'X' || s.State == 'x') && s.Threads <= 1
}

// Stat reads the process's stat file.
func (p *Process) Stat() (Stat, error) {
	return parseFile(p.file("stat"), statParser(p.pid))
}

// The fields of stat, numbered as in proc_pid_stat(5).
const (
	fieldPID     = 1
	fieldName    = 2
	fieldState   = 3
	fieldPPID    = 4
	fieldTTY     = 7
	fieldFlags   = 9
	fieldMinflt  = 10
	fieldCminflt = 11
	fieldMajflt  = 12
	fieldCmajflt = 13
	fieldUtime   = 14
	fieldStime   = 15
	fieldCutime  = 16
	fieldCstime  = 17
	fieldThreads = 20
	fieldStart   = 22
	fieldStack   = 28
)

// statLine is a stat file cut into fields, of which only those asked for are
// parsed. It keeps the first error.
type statLine struct {
	fields [fieldStack + 1][]byte
	err    error
}

// split cuts the line into fields. The name ends at the last ")", since it may contain any byte.
func (l *statLine) split(data []byte) {
	opening, closing := bytes.IndexByte(data, '('), bytes.LastIndexByte(data, ')')
	if opening < 0 || closing < opening {
		l.fail(malformed("the name", "is not in parentheses"))
		return
	}
	l.fields[fieldPID] = bytes.TrimSuffix(data[:opening], []byte(" "))
	l.fields[fieldName] = data[opening+1 : closing]
	rest := data[closing+1:]
	for i := fieldState; i < len(l.fields); i++ {
		l.fields[i], rest = nextWord(rest)
	}
}

func (l *statLine) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

func (l *statLine) number(field int, name string, limit uint64) uint64 {
	n, err := parseNumber(name, l.fields[field], limit)
	l.fail(err)
	return n
}

func (l *statLine) expectPID(pid int) {
	if got := int(l.number(fieldPID, "pid", maxPID)); got != pid {
		l.fail(malformed("pid", fmt.Sprintf("is %d, which is not its directory's", got)))
	}
}

func (l *statLine) state() byte {
	state := l.fields[fieldState]
	if len(state) != 1 || state[0]|0x20 < 'a' || state[0]|0x20 > 'z' {
		l.fail(malformed("state", "is not one letter"))
		return 0
	}
	return state[0]
}

// tty parses the only signed field: a large minor number reaches the sign bit.
func (l *statLine) tty() int {
	tty, err := strconv.ParseInt(string(l.fields[fieldTTY]), 10, 32)
	if err != nil {
		l.fail(malformed("tty_nr", "is not a device number"))
	}
	return int(tty)
}

// sum adds two counters.
func (l *statLine) sum(a int, aName string, b int, bName string) uint64 {
	sum, ok := add(l.number(a, aName, math.MaxUint64), l.number(b, bName, math.MaxUint64))
	if !ok {
		l.fail(malformed(aName+" plus "+bName, "overflows"))
	}
	return sum
}

func statParser(pid int) func([]byte) (Stat, error) {
	return func(data []byte) (Stat, error) { return parseStat(data, pid) }
}

func parseStat(data []byte, pid int) (Stat, error) {
	var l statLine
	l.split(data)
	l.expectPID(pid)
	stat := Stat{
		PID:        pid,
		Name:       string(l.fields[fieldName]),
		State:      l.state(),
		PPID:       int(l.number(fieldPPID, "ppid", maxPID)),
		Flags:      uint32(l.number(fieldFlags, "flags", math.MaxUint32)),
		TTY:        l.tty(),
		CPUTicks:   l.sum(fieldUtime, "utime", fieldStime, "stime"),
		Threads:    int(l.number(fieldThreads, "num_threads", maxPID)),
		StartTicks: l.number(fieldStart, "starttime", math.MaxUint64),

		Faults:         l.sum(fieldMinflt, "minflt", fieldMajflt, "majflt"),
		ReapedFaults:   l.sum(fieldCminflt, "cminflt", fieldCmajflt, "cmajflt"),
		ReapedCPUTicks: l.sum(fieldCutime, "cutime", fieldCstime, "cstime"),
	}
	if len(l.fields[fieldStack]) > 0 {
		stat.StartStack = l.number(fieldStack, "startstack", math.MaxUint64)
	}
	return stat, l.err
}

// lineage holds the only fields of stat that [FS.Sample] and [FS.Tree] need.
type lineage struct {
	name       string
	ppid       int // unknownParent if not even that could be parsed
	startTicks uint64
}

const unknownParent = -1

// parseLineage returns the parent even with an error, if it can. The parent decides
// whether the process is in a tree, and so whether the error matters.
func parseLineage(data []byte, pid int) (lineage, error) {
	var l statLine
	l.split(data)
	ppid := int(l.number(fieldPPID, "ppid", maxPID))
	if l.err != nil {
		return lineage{ppid: unknownParent}, l.err
	}
	l.expectPID(pid)
	start := l.number(fieldStart, "starttime", math.MaxUint64)
	return lineage{name: string(l.fields[fieldName]), ppid: ppid, startTicks: start}, l.err
}

// readLineage, like parseLineage, may return the parent together with an error.
func readLineage(stat file) (lineage, error) {
	found := lineage{ppid: unknownParent}
	_, err := parseFile(stat, func(data []byte) (_ struct{}, err error) {
		found, err = parseLineage(data, stat.pid)
		return struct{}{}, err
	})
	return found, err
}
