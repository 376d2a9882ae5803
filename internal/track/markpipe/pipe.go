// Package markpipe carries marks to a brood that polls /proc. Such a brood sees neither the exec nor the write to
// comm that carry a mark under BPF.
//
// A job inherits no descriptor and no environment variable from brood, so a sender has to find the pipe. For that,
// brood also holds an empty memfd whose name includes the pipe's descriptor number. The sender searches its
// ancestors' descriptors for that name, and opens the pipe through /proc.
//
// A message is the sender's PID, a space, an [event.Verb], the text and a NUL. `brood mark` puts a ^ before its PID,
// to say that the mark belongs to its creator. An adapter does not wait for brood to read its memory, so it follows its
// PID with a comma and its private memory in KiB.
package markpipe

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

// memfdPrefix begins the memfd's name. The adapters search for the same text.
const memfdPrefix = "brood:marks:"

// pipeBytes is enough for thousands of marks, in case brood gets no CPU for a while.
const pipeBytes = 1 << 20

// Pipe is brood's end of the pipe. It keeps the writing end open too, so that a read never returns end of file. A nil
// Pipe has no messages.
type Pipe struct {
	read, write, memfd *os.File
	fd                 int
	arrived, closed    chan struct{}
}

// Open creates the pipe and the memfd.
func Open() (*Pipe, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return nil, fmt.Errorf("make the pipe for marks: %w", err)
	}
	p := &Pipe{
		read: os.NewFile(uintptr(ends[0]), "marks"), write: os.NewFile(uintptr(ends[1]), "marks"), fd: ends[0],
		arrived: make(chan struct{}), closed: make(chan struct{}),
	}
	_, _ = unix.FcntlInt(uintptr(p.fd), unix.F_SETPIPE_SZ, pipeBytes) // The default size works too.
	memfd, err := unix.MemfdCreate(memfdPrefix+strconv.Itoa(p.fd), unix.MFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("name the pipe for marks: %w", err), p.read.Close(), p.write.Close())
	}
	p.memfd = os.NewFile(uintptr(memfd), "marks")
	go p.watch()
	return p, nil
}

// Close closes the pipe, after which senders no longer find it.
func (p *Pipe) Close() error {
	close(p.closed)
	return errors.Join(p.memfd.Close(), p.read.Close(), p.write.Close())
}

// watch sends on arrived whenever the pipe is not empty, until it is closed.
func (p *Pipe) watch() {
	conn, err := p.read.SyscallConn()
	for err == nil && conn.Read(func(fd uintptr) bool { return waiting(int(fd)) > 0 }) == nil {
		select {
		case p.arrived <- struct{}{}:
		case <-p.closed:
		}
	}
}

// Arrived returns a channel that receives when a message has come. The message may have been taken since then.
func (p *Pipe) Arrived() <-chan struct{} {
	if p == nil {
		return nil
	}
	return p.arrived
}

// Waiting returns how many bytes the pipe holds. Messages are written atomically, so that never includes part of one.
func (p *Pipe) Waiting() int {
	if p == nil {
		return 0
	}
	return waiting(p.fd)
}

func waiting(fd int) int {
	size, _ := unix.IoctlGetInt(fd, unix.TIOCINQ) // This cannot fail for a pipe.
	return size
}

// Take reads size bytes, as returned by [Pipe.Waiting], which lets their senders continue. It skips malformed
// messages. The marks have no time, and of their process only the PID.
func (p *Pipe) Take(size int) (marks []event.Mark) {
	if size == 0 {
		return nil
	}
	data := make([]byte, size)
	size, _ = unix.Read(p.fd, data) // Only a member that reads the pipe itself can make this fail.
	for line := range bytes.SplitSeq(data[:max(size, 0)], []byte{0}) {
		if mark, ok := parse(line); ok {
			marks = append(marks, mark)
		}
	}
	return marks
}

func parse(line []byte) (mark event.Mark, ok bool) {
	sender, message, _ := bytes.Cut(line, []byte(" "))
	sender, mark.ForCreator = bytes.CutPrefix(sender, []byte("^"))
	digits, size, _ := bytes.Cut(sender, []byte(","))
	pid, err := strconv.Atoi(string(digits))
	if err != nil || len(message) == 0 {
		return mark, false
	}
	if kibibytes, err := strconv.ParseUint(string(size), 10, 40); err == nil {
		mark.Private = kibibytes << 10
	}
	mark.Process.PID, mark.Verb, mark.Text = pid, event.Verb(message[0]), message[1:]
	return mark, true
}
