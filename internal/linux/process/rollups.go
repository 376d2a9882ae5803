package process

import (
	"context"
	"time"

	"github.com/brood/brood/procfs"
)

// rollupsTimeout is needed because reading the smaps_rollup of a stuck process can block.
const rollupsTimeout = 2 * time.Second

// ReadRollups reads the smaps_rollup of each process. It leaves out those that fail,
// and those that have not been read after two seconds.
func ReadRollups(ids []ID) map[ID]procfs.Rollup {
	type result struct {
		rollup procfs.Rollup
		err    error
	}
	results := make(chan result, len(ids))
	ctx, cancel := context.WithTimeout(context.Background(), rollupsTimeout)
	defer cancel()
	go func() {
		for i := 0; i < len(ids) && ctx.Err() == nil; i++ {
			rollup, err := Read(ids[i], Dir.Rollup)
			results <- result{rollup, err}
		}
	}()
	rollups := map[ID]procfs.Rollup{}
	for _, id := range ids {
		select {
		case r := <-results:
			if r.err == nil {
				rollups[id] = r.rollup
			}
		case <-ctx.Done():
			return rollups
		}
	}
	return rollups
}
