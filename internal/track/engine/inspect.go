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

// The events leave out a few facts that only /proc has. A process can make such
// a read slow, so the two methods here do not hold the engine's turn for it.

// readNames reads the names that the job's members have given themselves, if
// --keep may need them. It returns a function that puts them into the model, for
// the caller to run once it holds the turn.
func (j *Job) readNames(keep []string) (rename func()) {
	if len(keep) == 0 {
		return func() {}
	}
	names := map[event.ID]*program.Names{}
	for _, id := range j.engine.list(j.job.LiveIDs) {
		if now, err := program.Read(process.IDOf(id)); err == nil {
			names[id] = new(now.Names)
		}
	}
	return func() {
		for id, now := range names {
			j.engine.model.Rename(id, now)
		}
	}
}

// proveDrivers gives its role to each driver that listens and has no browser.
func (e *Engine) proveDrivers() {
	for _, id := range e.list(e.model.UnprovenDrivers) {
		if listens, _ := process.Read(process.IDOf(id), socket.Listens); listens {
			_ = e.do(func() error {
				e.model.ProveDriver(id)
				return nil
			})
		}
	}
}

// list returns nothing if the engine is closed, which the caller's next step reports.
func (e *Engine) list(ask func() []event.ID) (ids []event.ID) {
	_ = e.do(func() error {
		ids = ask()
		return nil
	})
	return ids
}

// readImage is for a process whose exec was not seen. It leaves empty what it may not read.
func readImage(dir process.Dir, name string) event.Image {
	image, _, _ := dir.Image(name)
	// In a title, what follows a space may be another argument, and a secret.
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
