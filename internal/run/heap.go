package run

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/model"
)

// commandStarted ends the tuning for start-up.
var commandStarted atomic.Bool

// tuneGCForStartup is called before the collector starts, which is when brood's heap is largest for a small job.
// Start-up allocates about 10 MiB, and collecting any of that would make it up to 25% slower.
func tuneGCForStartup(limited bool) {
	if userTunesGC() {
		return
	}
	if !limited {
		debug.SetGCPercent(350) // The first collection is then at 14 MiB.
		return
	}
	debug.SetGCPercent(250)
	// If the kernel refuses a program, all its types are parsed to explain that, which makes much garbage.
	onceHeapReaches(largeAtStartup, func() {
		if !commandStarted.Load() {
			debug.SetGCPercent(25)
		}
	})
}

func userTunesGC() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }

// tuneGCForTracking keeps the heap small, because it counts against the job's memory limit. It is called once the
// command has started.
func tuneGCForTracking(spec model.Spec) {
	commandStarted.Store(true)
	// Most of the heap is garbage from loading the programs. Freeing it is delayed, so that a command which exits
	// at once does not wait for it.
	time.AfterFunc(100*time.Millisecond, func() {
		splitHugePages()
		debug.FreeOSMemory()
		switch {
		case userTunesGC():
		case spec.FullArgv:
			debug.SetGCPercent(100)
		default:
			debug.SetGCPercent(50)
			onceHeapReaches(largeHeap, func() { deferGC(spec) })
		}
	})
}

const (
	largeAtStartup = 4 << 20
	// largeHeap is more than brood needs for a job of a thousand live processes, even while it looks at their waits.
	largeHeap = 8 << 20
)

// onceHeapReaches calls callback after the first garbage collection that leaves so many bytes in use.
func onceHeapReaches(size uint64, callback func()) {
	// The cleanup of an object that nothing points to runs after the next collection.
	runtime.AddCleanup(new(*byte), func(callback func()) {
		if liveHeap() < size {
			onceHeapReaches(size, callback)
			return
		}
		callback()
	}, callback)
}

func liveHeap() uint64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return live[0].Value.Uint64()
}

// freeGarbageOf gives back the memory that a report on many live processes has taken. Go would keep it for minutes.
// A large heap is left alone, since collecting it costs more.
func freeGarbageOf(r *report.Report) {
	const many = 200
	if progressOf(r).alive >= many && liveHeap() < largeHeap && !userTunesGC() {
		debug.FreeOSMemory()
	}
}

// deferGC is for a large job, where nearly every allocation stays in use. It makes collections rare until the heap
// nears the size of a full list of processes.
func deferGC(spec model.Spec) {
	const base, perProcess = 24 << 20, 360
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(base + perProcess*int64(min(max(spec.MaxProcesses, model.DefaultMaxProcesses), 1<<30)))
}

// raiseLimitForReport is called when a job with this many listed processes has been closed. The report on a large
// job needs more memory than deferGC allows, and Go would otherwise collect continuously.
func raiseLimitForReport(listed int) {
	limit := debug.SetMemoryLimit(-1)
	if listed < model.DefaultMaxProcesses/2 || limit == math.MaxInt64 || userTunesGC() {
		return
	}
	debug.FreeOSMemory() // The model's own list is garbage now.
	debug.SetMemoryLimit(limit + limit/4)
}
