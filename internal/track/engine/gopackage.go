package engine

import (
	"sync"
	"time"

	"github.com/brood/brood/internal/classify/program"
)

// goPackageTimeout is long, so that a starved brood does not give a package another name than it has in other runs.
const goPackageTimeout = time.Second

// goPackageFinder keeps a file system that hangs from holding up the engine, which waits with its lock held.
type goPackageFinder struct {
	find    func(program.GoTestRun) string
	timeout time.Duration
	// busy has the users for whom a search is still going on. They get no other until it has ended.
	busy sync.Map
}

// name is for [model.Model.FindGoPackage].
func (f *goPackageFinder) name(run program.GoTestRun) string {
	if _, isBusy := f.busy.LoadOrStore(run.UID, true); isBusy {
		return run.ShortName()
	}
	run.Invocation = new(*run.Invocation) // The search may outlast the event.
	found := make(chan string, 1)
	go func() {
		name := run.ShortName()
		defer func() {
			_ = recover() // The files are the user's, and a parser's panic must not end the tracking.
			f.busy.Delete(run.UID)
			found <- name
		}()
		name = f.find(run)
	}()
	select {
	case name := <-found:
		return name
	case <-time.After(f.timeout):
		return run.ShortName()
	}
}
