package engine

import (
	"os"
	"strings"

	"github.com/brood/brood/internal/classify/browser"
	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/linux/socket"
	"github.com/brood/brood/internal/track/event"
)

// The events leave out a few facts that only /proc has. A process can make a read of its /proc files slow, so
// readNames and confirmDrivers do not hold the lock while they read.

// readNames reads the names that the job's members have given themselves, where those could keep them from being
// leaks. It returns a function that puts them into the model, which the caller must run with the lock held.
func (j *Job) readNames(keep []string) (applyNames func()) {
	members := j.job.LiveIDs
	if len(keep) == 0 {
		members = j.job.PossibleHelpers
	}
	names := map[event.ID]*program.Names{}
	ids, _ := query(j.engine, members) // If the engine is closed, the caller's next step reports that.
	for _, id := range ids {
		if now, err := program.Read(process.IDFromEvent(id)); err == nil {
			names[id] = new(now.Names)
		}
	}
	return func() {
		for id, now := range names {
			j.engine.model.UpdateNames(id, now)
		}
	}
}

// confirmDrivers checks the processes that are named like a browser's driver, but have started no browser. Those
// that listen on a port get the role of a driver.
func (e *Engine) confirmDrivers() {
	ids, _ := query(e, e.model.UnprovenDrivers) // If the engine is closed, the caller's next step reports that.
	for _, id := range ids {
		if listens, _ := process.Read(process.IDFromEvent(id), socket.Listens); listens {
			_ = e.withLock(func() error {
				e.model.ProveDriver(id)
				return nil
			})
		}
	}
}

// readImage reads what a process runs, for one whose exec was not seen. What cannot be read is left empty.
func readImage(dir process.Dir, name string) event.Image {
	image, _, _ := dir.Image(name)
	// A title separates its arguments by spaces, so what follows a space in this path may be another argument, and a
	// secret. Such a path is kept only if it exists.
	profile := browser.TrimURLs(browser.Chromium.Profile(program.ParseCommand(image.Args)))
	if !strings.Contains(profile, " ") || isDirectory(profile) {
		image.Profile = profile
	}
	return image
}

func isDirectory(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
