// Package markpipe carries marks to a brood that polls /proc, and so sees neither
// an exec's arguments nor a write to comm.
//
// The job inherits no descriptor and no variable from brood. So brood holds a pipe,
// and beside it an empty memfd whose name gives the pipe's number. A caller looks
// for that name among the descriptors of its ancestors, and opens the pipe through /proc.
// A message is the caller's PID, a space, an [event.Verb], the text and a NUL.
// `brood mark` gives its own PID, with a ^ before it.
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

// signName begins the memfd's name.
const signName = "brood:marks:"

// pipeBytes holds thousands of marks, for a brood that is kept from running.
const pipeBytes = 1 << 20

// Message is the parts of an [event.Mark] that its sender knows.
type Message struct {
	// PID is the sender's, as /proc shows it.
	PID        int
	ForCreator bool
	Verb       event.Verb
	Text       []byte
}

// Pipe is brood's end. It keeps the writing end open too, so it never reads as closed.
// A nil Pipe has no messages.
type Pipe struct {
	read, write, sign *os.File
	fd                int
	arrived, closed   chan struct{}
}

// Open makes the pipe and its sign.
func Open() (*Pipe, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return nil, fmt.Errorf("make the pipe for marks: %w", err)
	}
	p := &Pipe{read: os.NewFile(uintptr(ends[0]), "marks"), write: os.NewFile(uintptr(ends[1]), "marks"), fd: ends[0]}
	_, _ = unix.FcntlInt(uintptr(p.fd), unix.F_SETPIPE_SZ, pipeBytes) // The default size serves too.
	sign, err := unix.MemfdCreate(signName+strconv.Itoa(p.fd), unix.MFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("name the pipe for marks: %w", err), p.read.Close(), p.write.Close())
	}
	p.sign, p.arrived, p.closed = os.NewFile(uintptr(sign), "marks"), make(chan struct{}), make(chan struct{})
	go p.watch()
	return p, nil
}

// Close closes the pipe, after which senders no longer find it.
func (p *Pipe) Close() error {
	close(p.closed)
	return errors.Join(p.sign.Close(), p.read.Close(), p.write.Close())
}

func (p *Pipe) watch() {
	conn, err := p.read.SyscallConn()
	for err == nil && conn.Read(func(fd uintptr) bool { return waiting(int(fd)) > 0 }) == nil {
		select {
		case p.arrived <- struct{}{}:
		case <-p.closed:
		}
	}
}

// Arrived receives when a message has come, which may have been taken since.
func (p *Pipe) Arrived() <-chan struct{} {
	if p == nil {
		return nil
	}
	return p.arrived
}

// Waiting returns how many bytes the pipe holds. Each message is written whole, so that is never half of one.
func (p *Pipe) Waiting() int {
	if p == nil {
		return 0
	}
	return waiting(p.fd)
}

func waiting(fd int) int {
	size, _ := unix.IoctlGetInt(fd, unix.TIOCINQ) // It fails only for what is no pipe.
	return size
}

// Take reads so many waiting bytes, which lets their senders go on. It leaves out what is no message.
func (p *Pipe) Take(size int) []Message {
	if size == 0 {
		return nil
	}
	data := make([]byte, size)
	size, _ = unix.Read(p.fd, data) // Only a member that reads the pipe itself can make this fail.
	var messages []Message
	for line := range bytes.SplitSeq(data[:max(size, 0)], []byte{0}) {
		digits, rest, _ := bytes.Cut(line, []byte(" "))
		digits, forCreator := bytes.CutPrefix(digits, []byte("^"))
		if pid, err := strconv.Atoi(string(digits)); err == nil && len(rest) > 0 {
			messages = append(messages, Message{pid, forCreator, event.Verb(rest[0]), rest[1:]})
		}
	}
	return messages
}
