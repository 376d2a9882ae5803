package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
)

// layoutDir is the subdirectory for this layout of the files. A different layout would get its own.
const layoutDir = "v1"

// Open locks the state directory, and indexes the jobs in it. A file that cannot
// be read is not an error: its job is listed as lost.
func Open(stateDir string, retention Retention, log zerolog.Logger) (*Store, error) {
	s := &Store{retention: retention, log: log, users: map[Owner][]*entry{}}
	err := s.lockDir(filepath.Join(stateDir, layoutDir))
	if err == nil {
		err = s.load()
	}
	if err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("open the state directory %s: %w", stateDir, err)
	}
	s.Expire()
	return s, nil
}

// lockDir creates the directory if needed, checks that it belongs to this user, makes it private and locks it.
func (s *Store) lockDir(dir string) (err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if s.lock, err = os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0); err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(int(s.lock.Fd()), &stat); err != nil {
		return err
	}
	if int(stat.Uid) != os.Geteuid() {
		return fmt.Errorf("user %d owns %s, and could forge or read reports; choose another --state-dir", stat.Uid, dir)
	}
	if err := s.lock.Chmod(0o700); err != nil {
		return err
	}
	if err := unix.Flock(int(s.lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return errors.New("another agent is already using it; stop that one, or choose another --state-dir")
	} else if err != nil {
		return err
	}
	// Opening it by descriptor guarantees that this is the directory that was checked.
	s.root, err = os.OpenRoot(fmt.Sprintf("/proc/self/fd/%d", s.lock.Fd()))
	return err
}

// Close unlocks the directory.
func (s *Store) Close() (err error) {
	if s.root != nil {
		err = s.root.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}

func (s *Store) load() error {
	users, err := s.lock.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, user := range users {
		digits, namespace, _ := strings.Cut(user, "@")
		uid, err := strconv.ParseUint(digits, 10, 32)
		var files []fs.DirEntry
		if err == nil {
			files, err = fs.ReadDir(s.root.FS(), user)
		}
		if err != nil {
			s.log.Warn().Str("name", user).Err(err).Msg("ignoring an entry of the state directory")
		}
		for _, file := range files {
			s.loadFile(Owner{uint32(uid), namespace}, path.Join(user, file.Name()))
		}
	}
	return nil
}

func (s *Store) loadFile(owner Owner, name string) {
	id, serial, err := agentapi.SplitName(strings.TrimSuffix(strings.TrimSuffix(path.Base(name), tempSuffix), ".json"))
	key := Key{Owner: owner, ID: id, Serial: serial}
	switch {
	case err == nil && name == key.file()+tempSuffix:
		_ = s.root.Remove(name) // The agent died while it was writing this file.
		return
	case err != nil || name != key.file():
		s.log.Warn().Str("name", name).Msg("ignoring an entry of the state directory")
		return
	}

	e := &entry{Job: agentapi.Job{
		ID: id, Serial: serial, State: agentapi.Finished,
		UID: owner.UID, Namespace: owner.Namespace, Container: owner.Namespace,
	}}
	s.users[owner] = append(s.users[owner], e)
	if err := s.readEntry(name, e); err != nil {
		e.markLost(s.logUnreadable(key, err))
	}
}

func (s *Store) readEntry(name string, e *entry) error {
	info, err := s.root.Lstat(name)
	if err != nil {
		return err
	}
	e.bytes = uint64(info.Size())
	e.writtenAt = info.ModTime()
	if !info.Mode().IsRegular() {
		return errors.New("it is no regular file")
	}
	file, err := s.openFile(name)
	if err != nil {
		return err
	}
	defer file.Close()
	h, _, err := readHeader(file)
	if err == nil {
		e.StartedAt = h.Job.StartedAt
		e.Outcome = h.Job.Outcome
		e.Container = h.Job.Container
	}
	return err
}
