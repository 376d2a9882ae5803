package process

import (
	"context"
	"time"

	"github.com/brood/brood/procfs"
)

// rollupsWait bounds the reading of PSS, which a process that is stuck can hold up.
const rollupsWait = 2 * time.Second

// ReadRollups returns the PSS of those processes that can be read in time.
func ReadRollups(ids []ID) map[ID]procfs.Rollup {
	type result struct {
		rollup procfs.Rollup
		err    error
	}
	results := make(chan result, len(ids))
	ctx, cancel := context.WithTimeout(context.Background(), rollupsWait)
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
