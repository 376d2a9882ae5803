package run

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/brood/brood/internal/track/model"
)

// keepHeapSmall is called before start-up, which is when the heap of a small job
// is largest: it holds the kernel's types, and much garbage from parsing them.
// Collecting that makes start-up a fifth slower, which only a limit is worth.
func keepHeapSmall(limited bool) {
	refuseHugePages()
	switch {
	case userPacesGC():
	case limited:
		debug.SetGCPercent(25)
	default:
		debug.SetGCPercent(200)
	}
}

func userPacesGC() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }

// paceGC suits Go's garbage collector to a process that tracks one job, and whose
// heap counts against that job's limit. It is called once start-up is over.
func paceGC(spec model.Spec) {
	// Most of the heap is the kernel's types, which only start-up needed. A
	// command that ends at once should not wait for their collection.
	time.AfterFunc(100*time.Millisecond, func() {
		splitHugePages()
		debug.FreeOSMemory()
		switch {
		case userPacesGC():
		case spec.FullArgv:
			debug.SetGCPercent(100)
		default:
			debug.SetGCPercent(50)
			onceHeapIsLarge(func() { putOffGC(spec) })
		}
	})
}

// largeHeap is more than a job of a few thousand processes keeps in use.
const largeHeap = 4 << 20

// onceHeapIsLarge calls then after the first collection that leaves largeHeap in use.
func onceHeapIsLarge(then func()) {
	// The cleanup of an object that nothing points to runs after the next collection.
	runtime.AddCleanup(new(*byte), func(then func()) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		if metrics.Read(live); live[0].Value.Uint64() < largeHeap {
			onceHeapIsLarge(then)
			return
		}
		then()
	}, then)
}

// putOffGC is for a large job. Nearly all that it allocates stays in use, so
// collecting is put off, until the heap nears what a full list of processes needs.
func putOffGC(spec model.Spec) {
	const base, perProcess = 24 << 20, 360
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(base + perProcess*int64(min(max(spec.MaxProcesses, model.DefaultMaxProcesses), 1<<30)))
}

// makeRoomForReport is called once a job is closed, and has listed so many processes. The report
// on a large one needs more than putOffGC allows, and Go would collect without pause and in vain.
func makeRoomForReport(listed int) {
	limit := debug.SetMemoryLimit(-1)
	if listed < model.DefaultMaxProcesses/2 || limit == math.MaxInt64 || userPacesGC() {
		return
	}
	debug.FreeOSMemory() // The model's own list is garbage now.
	debug.SetMemoryLimit(limit + limit/4)
}
