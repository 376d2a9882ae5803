package engine

import (
	"os"
	"time"

	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
)

// The kernel moves the last few pages of a call of MADV_FREE later, in whichever task comes by. The hook cannot tell
// whose such stray pages are. Their number is the host's count less the hook's, and each open job may have freed them.

// strayCount is the last reading of the stray pages.
type strayCount struct {
	// pages can fall, since the hook also counts some page cache.
	pages int64
	at    event.Time
}

// strayCountEvery limits the readings of the host's count between snapshots.
const strayCountEvery = event.Time(2 * time.Second)

// countStrayPages tells the open jobs of the stray pages since the last call.
func (e *Engine) countStrayPages() {
	if !e.model.Charges.Followed {
		return
	}
	seen, err := e.kernel.LazilyFreedPages()
	e.fail(err)
	all, err := host.Proc("/proc").VMStat("pglazyfree")
	if err != nil {
		return // A kernel without the count leaves the pages to the audits.
	}
	before := e.strays
	e.strays = strayCount{pages: int64(all) - seen, at: process.Now()}
	if pages := e.strays.pages - before.pages; pages > 0 {
		for job := range e.jobs {
			job.DoubtStrayLazyFrees(uint64(pages)*uint64(os.Getpagesize()), before.at)
		}
	}
}
