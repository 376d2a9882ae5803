package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// A job's file is a JSON report that `brood report` can read. The index is built from the files' first lines alone.
const (
	format     = 1
	tempSuffix = ".tmp"
)

type header struct {
	Format int `json:"format"`
	// CRC32 covers the rest of the file.
	CRC32 string       `json:"crc32"`
	Job   agentapi.Job `json:"job"`
}

func headerLine(job agentapi.Job, sum *report.Checksum) ([]byte, error) {
	data, err := json.Marshal(header{Format: format, CRC32: sum.String(), Job: job})
	return []byte(report.HeaderPrefix + string(data) + report.HeaderSuffix), err
}

func readHeader(file io.Reader) (h header, length int64, err error) {
	line, err := bufio.NewReaderSize(file, report.MaxHeaderBytes).ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return h, 0, err
	}
	inner, isHeader := strings.CutPrefix(strings.TrimSuffix(string(line), report.HeaderSuffix), report.HeaderPrefix)
	switch {
	case !isHeader || json.Unmarshal([]byte(inner), &h) != nil:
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
	temp := key.file() + tempSuffix
	defer func() {
		if err != nil {
			_ = s.root.Remove(temp)
			err = fmt.Errorf("the agent could not store the report: %w", withoutPath(err))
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

	body := &bodyWriter{file: file, sum: new(report.Checksum), limit: s.retention.Bytes}
	line, err := headerLine(job, body.sum)
	if err != nil {
		return 0, err
	}
	body.size = uint64(len(line))
	if err := report.WriteJSON(body, r); err != nil {
		return 0, err
	}
	if line, err = headerLine(job, body.sum); err != nil {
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

// bodyWriter writes a report after the space for the header, and drops the report's opening brace.
type bodyWriter struct {
	file         *os.File
	sum          *report.Checksum
	size, limit  uint64
	droppedBrace bool
}

func (w *bodyWriter) Write(p []byte) (int, error) {
	data := p
	if !w.droppedBrace && len(p) > 0 {
		w.droppedBrace = true
		data = p[1:]
	}
	if w.size+uint64(len(data)) > w.limit {
		return 0, fmt.Errorf("it is larger than a user's %s; lower --max-processes, or raise the agent's --retain-size",
			text.Bytes(w.limit))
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

// Read verifies a finished job's checksum, and returns its report exactly as it was
// written, perhaps by an earlier release. Decode it with [report.Read].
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
	if err != nil {
		return nil, s.readFailed(key, err)
	}
	if err := verify(file); err != nil {
		_ = file.Close()
		return nil, s.readFailed(key, err)
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(strings.NewReader("{"), file), file}, nil
}

// readFailed marks the job as lost, unless the cause is temporary, and returns the error for the client.
func (s *Store) readFailed(key Key, cause error) error {
	err := s.logUnreadable(key, cause)
	temporary := errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM)
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.find(key); e != nil && !temporary {
		e.markLost(err)
	}
	return err
}

// openFile does not block, even if a FIFO has replaced the file.
func (s *Store) openFile(name string) (*os.File, error) {
	return s.root.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

// verify checks the file's checksum, and seeks to the end of its header.
func verify(file *os.File) error {
	h, start, err := readHeader(file)
	if err != nil {
		return err
	}
	sum := new(report.Checksum)
	if _, err := io.Copy(sum, io.NewSectionReader(file, start, 1<<62)); err != nil {
		return err
	}
	if sum.String() != h.CRC32 {
		return report.ErrChecksum
	}
	_, err = file.Seek(start, io.SeekStart)
	return err
}

func (s *Store) logUnreadable(key Key, err error) error {
	err = fmt.Errorf("the stored report %s/%s is corrupt or unreadable: %w", layoutDir, key.file(), withoutPath(err))
	s.log.Error().Err(err).Msg("a report is lost")
	return err
}

// withoutPath strips the path from an error, so that clients do not learn where the state directory is.
func withoutPath(err error) error {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return errno
	}
	return err
}
