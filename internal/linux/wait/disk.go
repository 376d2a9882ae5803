package wait

import (
	"bytes"
	"path"

	"golang.org/x/sys/unix"
)

// otherCall explains a thread that is in a call on a file, in a call that brood does not know, or in a page fault.
func (t *thread) otherCall() {
	file, isOnFile := fileCalls[t.number]
	switch place := t.place(); {
	case place == inFIFOOpen:
		t.openFIFO(file)
	case isOnFile && t.waitsForDisk(t.fileName(file)):
	case place == inFileSystem:
		t.add(Wait{On: Disk})
	case t.state() == 'R':
		t.running = append(t.running, t.tid)
	case t.number < 0:
		t.giveUp("a thread waits for a page of its memory")
	default:
		t.giveUp(reasonCall(t.number))
	}
}

// waitsForDisk adds that wait for a thread in a call on a file, unless a signal could wake it. A FUSE server is
// waited for in either state.
func (t *thread) waitsForDisk(name string) bool {
	switch state := t.state(); {
	case state == 'D' || t.place() == inFileSystem:
		t.add(Wait{On: Disk, Detail: name})
	case state == 'R':
		t.running = append(t.running, t.tid)
	default:
		return false
	}
	return true
}

// fileName returns the path that the call works on, or "" if that is unknown.
func (t *thread) fileName(file fileArgument) string {
	var name []byte
	if file.path != none {
		var isWhole bool
		memory, _ := t.argument(file.path, unix.PathMax)
		if name, _, isWhole = bytes.Cut(memory, []byte{0}); !isWhole {
			return ""
		}
	}
	var dir string
	switch {
	case bytes.HasPrefix(name, []byte("/")):
		return string(name)
	case file.descriptor != none && t.integer(file.descriptor) != unix.AT_FDCWD:
		dir = t.descriptors[t.integer(file.descriptor)]
	case file.path != none:
		dir, _ = t.readLink(t.proc, t.files+"cwd") // If this fails, the path stays relative.
	}
	return path.Join(dir, string(name))
}

// openFIFO explains an open that waits for someone to open the other end.
func (t *thread) openFIFO(file fileArgument) {
	if t.number != unix.SYS_OPENAT && t.number != sysOpen {
		t.giveUp(reasonCall(t.number))
		return
	}
	w := Wait{On: PipeRead, Detail: t.fileName(file), Flags: Flags{Opening: true}}
	if t.args[file.path+1]&unix.O_ACCMODE == unix.O_WRONLY {
		w.On = PipeWrite
	}
	t.add(w)
}
