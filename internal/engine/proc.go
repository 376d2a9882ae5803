package engine

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/browser"
	"github.com/brood/brood/internal/event"
	"github.com/brood/brood/procfs"
)

// proc is brood's /proc, whose numbers every PID in the model is.
type proc struct {
	procfs.FS
	self int
	// depth is how many PID namespaces brood is below that of its /proc. It is
	// above 0 after an unshare that mounted no new one.
	depth int
}

func openProc() (proc, error) {
	fs := procfs.Default()
	self, err := fs.Self()
	if err != nil {
		return proc{}, fmt.Errorf("find brood in /proc, which must be mounted for its PID namespace: %w", err)
	}
	p := proc{FS: fs, self: self}
	status, err := p.status(self)
	p.depth = max(len(status.NSPIDs)-1, 0)
	return p, err
}

// CurrentThread returns the caller's thread ID as /proc numbers it. The
// goroutine must be locked to its thread.
func CurrentThread() (int, error) {
	link, err := os.Readlink("/proc/thread-self")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(path.Base(link))
}

func (p proc) status(pid int) (procfs.Status, error) {
	process, err := p.Open(procfs.Member{PID: pid})
	if err != nil {
		return procfs.Status{}, err
	}
	defer process.Close()
	return process.Status()
}

// systemPID returns the number that brood's own system calls know a process by, or 0.
func (p proc) systemPID(pid int) int {
	if p.depth == 0 {
		return pid
	}
	if status, err := p.status(pid); err == nil && len(status.NSPIDs) > p.depth {
		return status.NSPIDs[p.depth]
	}
	return 0
}

func (p proc) open(id event.ID) (*procfs.Process, error) {
	return p.Open(procfs.Member{PID: id.PID, StartTicks: new(id.StartTicks())})
}

// look returns a process's name if /proc shows it alive, and whether it has
// certainly ended.
func (p proc) look(id event.ID) (name string, ended bool) {
	stat, err := p.Stat(id.PID)
	switch {
	case errors.Is(err, procfs.ErrGone):
		// hidepid makes a live process look gone. Signal 0 only asks.
		return "", p.depth > 0 || errors.Is(unix.Kill(id.PID, 0), unix.ESRCH)
	case err != nil:
		return "", false
	case stat.StartTicks != id.StartTicks() || stat.Ended():
		return "", true
	}
	return stat.Name, false
}

// readImage leaves empty what it may not read.
func readImage(process *procfs.Process, name string) event.Image {
	image := event.Image{Name: name, Retitled: true}
	image.Executable, _ = process.Executable()
	image.Args, _ = process.Cmdline()
	if profile := browser.ParseCommand(image.Args).TitleProfile(); !strings.Contains(profile, " ") || isDirectory(profile) {
		image.Profile = profile
	}
	// npm and others put their arguments into their title, and that into their name.
	title := bytes.TrimRight(image.Args, "\x00")
	isTitle := !hasBoundaries(title) && bytes.Contains(title, []byte(" ")) && bytes.HasPrefix(title, []byte(name))
	if program := path.Base(image.Executable); isTitle && !strings.HasPrefix(program, name) {
		if image.Name = program; image.Executable == "" {
			image.Name, _, _ = strings.Cut(name, " ")
		}
	}
	return image
}

// hasBoundaries tells several true arguments from a rewritten title.
func hasBoundaries(args []byte) bool { return bytes.IndexByte(bytes.TrimRight(args, "\x00"), 0) >= 0 }

func isDirectory(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func now() event.Time {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &ts) // fails only for a bad clock or pointer
	return event.Time(ts.Nano())
}
