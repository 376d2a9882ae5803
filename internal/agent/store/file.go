package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// A file is a report that `brood report` can read. In place of its opening
// brace stands a line with one more field, which is all that the index needs.
const (
	format       = 1
	headOpening  = `{"stored":`
	headClosing  = ",\n"
	maxHeadBytes = 4096
	unfinished   = ".tmp"
)

type head struct {
	Format int `json:"format"`
	// CRC32 covers what follows the line. It has a fixed width, to be filled in last.
	CRC32 string       `json:"crc32"`
	Job   agentapi.Job `json:"job"`
}

func headLine(job agentapi.Job, sum hash.Hash32) ([]byte, error) {
	data, err := json.Marshal(head{format, hexOf(sum), job})
	return []byte(headOpening + string(data) + headClosing), err
}

func hexOf(sum hash.Hash32) string { return fmt.Sprintf("%08x", sum.Sum32()) }

func readHead(file io.Reader) (h head, length int64, err error) {
	line, err := bufio.NewReaderSize(file, maxHeadBytes).ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return h, 0, err
	}
	inner, ours := strings.CutPrefix(strings.TrimSuffix(string(line), headClosing), headOpening)
	switch {
	case !ours || json.Unmarshal([]byte(inner), &h) != nil:
		return h, 0, errors.New("its first line is damaged")
	case h.Format != format:
		return h, 0, fmt.Errorf("it has format %d, and this brood reads only %d", h.Format, format)
	case h.Job.Outcome == nil:
		return h, 0, errors.New("its first line is damaged")
	}
	return h, int64(len(line)), nil
}

// write replaces a job's file atomically, and returns its size.
func (s *Store) write(job agentapi.Job, r *report.Report) (size uint64, err error) {
	key := KeyOf(job)
	temp := key.file() + unfinished
	defer func() {
		if err != nil {
			_ = s.root.Remove(temp)
			err = fmt.Errorf("the agent could not store the report: %w", causeOf(err))
		}
	}()
	if err := s.makeDir(key.dir()); err != nil {
		return 0, err
	}
	file, err := s.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()

	body := &bodyWriter{file: file, sum: crc32.NewIEEE(), limit: s.retention.Bytes}
	line, err := headLine(job, body.sum)
	if err != nil {
		return 0, err
	}
	body.size = uint64(len(line))
	if err := report.WriteJSON(body, r); err != nil {
		return 0, err
	}
	if line, err = headLine(job, body.sum); err != nil {
		return 0, err
	}
	if _, err := file.WriteAt(line, 0); err != nil {
		return 0, err
	}
	if err := file.Sync(); err != nil {
		return 0, err
	}
	if err := s.root.Rename(temp, key.file()); err != nil {
		return 0, err
	}
	return body.size, s.syncDir(key.dir())
}

// bodyWriter writes a report behind the head, without its opening brace.
type bodyWriter struct {
	file        *os.File
	sum         hash.Hash32
	size, limit uint64
	begun       bool
}

func (w *bodyWriter) Write(p []byte) (int, error) {
	data := p
	if !w.begun && len(p) > 0 {
		w.begun, data = true, p[1:]
	}
	if w.size+uint64(len(data)) > w.limit {
		return 0, fmt.Errorf("it is larger than a user's %s; lower --max-processes, or raise the agent's --retain-size", text.Bytes(w.limit))
	}
	if _, err := w.file.WriteAt(data, int64(w.size)); err != nil {
		return 0, err
	}
	w.size += uint64(len(data))
	_, _ = w.sum.Write(data)
	return len(p), nil
}

func (s *Store) makeDir(name string) error {
	if err := s.root.Mkdir(name, 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return s.lock.Sync()
}

func (s *Store) syncDir(name string) error {
	dir, err := s.root.Open(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// Read returns a finished job's report as JSON, once it has proved to be whole.
func (s *Store) Read(key Key) (io.ReadCloser, error) {
	switch job, found := s.Find(key); {
	case !found || s.root == nil:
		return nil, errors.New("its report is not kept")
	case job.State == agentapi.Open:
		return nil, ErrStillOpen
	case job.State == agentapi.Lost:
		return nil, errors.New(job.Problem)
	}
	file, err := s.openFile(key.file())
	if err == nil {
		if err = verify(file); err == nil {
			return struct {
				io.Reader
				io.Closer
			}{io.MultiReader(strings.NewReader("{"), file), file}, nil
		}
		_ = file.Close()
	}
	err = s.unreadable(key, err)
	s.mu.Lock()
	defer s.mu.Unlock()
	// A lack of descriptors or memory passes, and damage does not.
	if e := s.find(key); e != nil && !errors.Is(err, unix.EMFILE) && !errors.Is(err, unix.ENFILE) && !errors.Is(err, unix.ENOMEM) {
		e.State, e.Outcome, e.Problem = agentapi.Lost, nil, err.Error()
	}
	return nil, err
}

// openFile does not wait, whatever has taken the file's place.
func (s *Store) openFile(name string) (*os.File, error) {
	return s.root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

// verify leaves the file behind its head.
func verify(file *os.File) error {
	h, start, err := readHead(file)
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, io.NewSectionReader(file, start, 1<<62)); err != nil {
		return err
	}
	if hexOf(sum) != h.CRC32 {
		return errors.New("it is damaged, for its checksum does not match")
	}
	_, err = file.Seek(start, io.SeekStart)
	return err
}

func (s *Store) unreadable(key Key, err error) error {
	err = fmt.Errorf("the stored report %s/%s is corrupt or unreadable: %w", version, key.file(), causeOf(err))
	s.log.Error().Err(err).Msg("a report is lost")
	return err
}

// causeOf drops the path, which is no business of a client's.
func causeOf(err error) error {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return errno
	}
	return err
}
