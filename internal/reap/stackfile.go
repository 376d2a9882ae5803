package reap

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/process"
)

// The adapters have the same values.
const (
	stackFileName = "brood:stacks"
	requestBytes  = 16
	// adapterSignal is a real-time signal that no known program uses.
	adapterSignal = syscall.Signal(57)
)

// maxAnswerBytes bounds what one process can have brood read.
const maxAnswerBytes = 64 << 10

// StackFile is a memfd to which adapters append their stacks, where no harness can capture them.
//
// An adapter searches its ancestors' descriptors for the file's name. It opens the file only if it is ready to answer,
// so a process that has it open can be asked. The file begins with the PID of the one that is asked. A thread of
// Node's adapters polls that. Python's adapter has a handler for a signal instead.
type StackFile struct {
	file *os.File
	id   process.FileID
}

// NewStackFile must be called before the job starts.
func NewStackFile() (*StackFile, error) {
	fd, err := unix.MemfdCreate(stackFileName, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("make the file for stacks: %w", err)
	}
	f := &StackFile{file: os.NewFile(uintptr(fd), stackFileName)}
	if f.id, err = process.FileIDOf(fd); err == nil {
		err = f.file.Truncate(requestBytes)
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("make the file for stacks: %w", err)
	}
	return f, nil
}

// Close frees the file once the adapters have closed it too.
func (f *StackFile) Close() { _ = f.file.Close() } // Closing a memfd can lose nothing.

// isOpenIn reports whether a process has this very file open, and not that of a nested brood. f may be nil.
func (f *StackFile) isOpenIn(dir process.Dir) bool {
	if f == nil {
		return false
	}
	descriptors, _ := dir.Descriptors() // A process that cannot be read is not asked.
	for fd, target := range descriptors {
		if strings.HasPrefix(target, "/memfd:"+stackFileName) {
			if id, err := dir.FileID("fd/" + strconv.Itoa(fd)); err == nil && id == f.id {
				return true
			}
		}
	}
	return false
}

// hasAdapterHandler is false for a program that catches all signals, since its handler has replaced the adapter's.
func hasAdapterHandler(caught process.SignalSet) bool {
	return caught.Has(adapterSignal) && !caught.Has(adapterSignal-1) && !caught.Has(adapterSignal+1)
}

func (f *StackFile) request(pid int) error {
	_, err := f.file.WriteAt(fmt.Appendf(nil, "%-*d", requestBytes, pid), 0)
	return err
}

// size returns 0 if it is unknown.
func (f *StackFile) size() int64 {
	info, err := f.file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// readFrom returns the whole lines that could be read.
func (f *StackFile) readFrom(offset int64) string {
	answer, _ := io.ReadAll(io.NewSectionReader(f.file, offset, maxAnswerBytes))
	if len(answer) == maxAnswerBytes {
		return string(answer[:strings.LastIndexByte(string(answer), '\n')+1]) + "(the rest is left out)\n"
	}
	return string(answer)
}
