package job

import (
	"os"
	"runtime/debug"

	"github.com/brood/brood/internal/model"
)

// paceGC suits Go's garbage collector to a process that tracks one job. Nearly
// all that it allocates after start-up stays in use, so collecting is put off,
// until the heap nears what a full list of processes needs.
func paceGC(spec model.Spec) {
	if spec.FullArgv || os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	const base, perProcess = 24 << 20, 360
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(base + perProcess*int64(min(max(spec.MaxProcesses, model.DefaultMaxProcesses), 1<<30)))
}
