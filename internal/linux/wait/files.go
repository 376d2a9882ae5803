package wait

import (
	"bytes"
	"errors"
	"strconv"

	"golang.org/x/sys/unix"
)

// maxFileBytes has room for the fdinfo of an epoll instance with 100,000 descriptors.
const maxFileBytes = 8 << 20

// enter comes before each read of the member's files. It fails once the reading has been abandoned.
func (m *member) enter() error {
	if err := m.ctx.Err(); err != nil {
		return err
	}
	m.current.Store(m)
	m.steps.Add(1)
	return nil
}

// read returns the content of a file that the kernel makes in one piece. It is valid until the next read.
func (m *member) read(dir int, name string) ([]byte, error) {
	fd, err := m.open(dir, name, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for size := 0; size < maxFileBytes; m.buffer = append(m.buffer, make([]byte, size)...) {
		n, err := unix.Read(fd, m.buffer[size:])
		if err != nil {
			return nil, err
		}
		if size += n; size < len(m.buffer) {
			return m.buffer[:size], nil
		}
	}
	return nil, unix.EFBIG
}

func (m *member) open(dir int, name string, flags int) (int, error) {
	if err := m.enter(); err != nil {
		return -1, err
	}
	return unix.Openat(dir, name, unix.O_RDONLY|unix.O_CLOEXEC|flags, 0)
}

// readLink does not follow the link, and so asks nothing of the file system of its target.
func (m *member) readLink(dir int, name string) (string, error) {
	if err := m.enter(); err != nil {
		return "", err
	}
	n, err := unix.Readlinkat(dir, name, m.buffer[:unix.PathMax])
	return string(m.buffer[:max(n, 0)]), err
}

// forEachNumber visits the entries of a directory such as task or fd.
func (m *member) forEachNumber(path string, visit func(dir int, name string, number int)) error {
	dir, err := m.open(m.proc, path, unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	for m.enter() == nil {
		n, err := unix.Getdents(dir, m.buffer)
		if n <= 0 {
			return err
		}
		_, _, names := unix.ParseDirent(m.buffer[:n], -1, nil)
		for _, name := range names {
			if number, err := strconv.Atoi(name); err == nil {
				visit(dir, name, number)
			}
		}
	}
	return m.ctx.Err()
}

// readMemory fills into from the member's memory, as far as that is mapped. It is only for a call's arguments.
func (m *member) readMemory(address uint64, into []byte) ([]byte, error) {
	fd, err := m.open(m.proc, m.files+"mem", 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	const withoutTag = 1<<56 - 1 // On arm64, the top byte is no part of an address.
	n, err := unix.Pread(fd, into, int64(address&withoutTag))
	if n <= 0 {
		return nil, errors.Join(err, unix.EFAULT)
	}
	return into[:n], nil
}

// info returns the descriptor's fdinfo, which is empty if it has been closed. It is valid until the next read.
func (d descriptor) info() []byte {
	content, _ := d.read(d.proc, d.files+"fdinfo/"+strconv.Itoa(d.fd))
	return content
}

// target is empty for a descriptor that was not open when they were listed.
func (d descriptor) target() string { return d.descriptors[d.fd] }

// valueOf returns the rest of the line that begins with key.
func valueOf(content []byte, key string) string {
	for line := range bytes.Lines(content) {
		if rest, ok := bytes.CutPrefix(line, []byte(key)); ok {
			return string(bytes.TrimSpace(rest))
		}
	}
	return ""
}
