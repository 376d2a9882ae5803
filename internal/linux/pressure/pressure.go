// Package pressure rates how short of memory the host is, from its available memory,
// its use of swap, and the time that its tasks wait for memory.
package pressure

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/brood/brood/internal/linux/host"
)

const (
	// The host is thrashing if it reaches either of these limits.
	stallLimit  = 10   // percent of the last ten seconds
	swapInLimit = 1000 // pages a second

	// swapWindow is the time over which the rate of swap-ins is measured.
	swapWindow = 250 * time.Millisecond
)

// Reading is a level, with the measurements behind it in words.
type Reading struct {
	Level  Level  `json:"level"`
	Reason string `json:"reason"`
}

// Read measures the pressure through the proc file system at root. On a host with swap it takes
// a quarter of a second. If it fails, the level is Unknown and the reason is the error.
func Read(ctx context.Context, root string) Reading {
	m, err := measure(host.Proc(root), func() error {
		select {
		case <-time.After(swapWindow):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err != nil {
		return Reading{Unknown, err.Error()}
	}
	return m.reading()
}

type measurements struct {
	host.Memory
	stall      float64 // percent; 0 on a kernel without pressure stall information
	swapInRate float64 // pages a second
}

func measure(proc host.Proc, wait func() error) (m measurements, err error) {
	if m.Memory, err = proc.Memory(); err != nil {
		return m, err
	}
	// Many kernels do not measure stalls. That is no error, since it can only make the level too low.
	m.stall, err = proc.MemoryStall()
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errors.ErrUnsupported) {
		return m, err
	}
	if m.SwapTotal == 0 {
		return m, nil
	}
	start := time.Now()
	before, err := proc.VMStat("pswpin")
	if err != nil {
		return m, err
	}
	if err := wait(); err != nil {
		return m, err
	}
	after, err := proc.VMStat("pswpin")
	if err != nil {
		return m, err
	}
	if after < before {
		return m, errors.New("vmstat: pswpin went down")
	}
	m.swapInRate = float64(after-before) / max(time.Since(start), swapWindow).Seconds()
	return m, nil
}

func (m measurements) reading() Reading {
	low := m.Available <= m.Total/10
	halfSwapped := m.SwapTotal > 0 && m.SwapFree <= m.SwapTotal/2
	thrashing := m.stall >= stallLimit || m.swapInRate >= swapInLimit

	reason := fmt.Sprintf("%.0f%% of memory available", percent(m.Available, m.Total))
	if m.stall >= stallLimit {
		reason += fmt.Sprintf(", stalled %.0f%% of the time", m.stall)
	}
	if m.swapInRate >= swapInLimit {
		reason += fmt.Sprintf(", %.0f pages/s swapped in", m.swapInRate)
	}
	if halfSwapped {
		reason += fmt.Sprintf(", %.0f%% of swap used", 100-percent(m.SwapFree, m.SwapTotal))
	}
	switch {
	case low && (thrashing || halfSwapped):
		return Reading{Critical, reason}
	case low || thrashing:
		return Reading{Warn, reason}
	}
	return Reading{Normal, reason}
}

func percent(part, whole uint64) float64 { return 100 * float64(part) / float64(whole) }
