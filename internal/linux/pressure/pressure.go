// Package pressure tells how short of memory the host is, from meminfo, PSI and
// vmstat. What it cannot read is unknown, which permits nothing.
package pressure

import (
	"fmt"
	"strings"
)

// Level is a degree of memory pressure. The zero value is Unknown.
type Level string

// The levels.
const (
	Unknown  Level = ""
	Normal   Level = "normal"
	Warn     Level = "warn"
	Critical Level = "critical"
)

func (l Level) String() string {
	if l == Unknown {
		return "unknown"
	}
	return string(l)
}

// MarshalText implements encoding.TextMarshaler.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// Threshold is the least pressure at which trees may be ended. It is a
// pflag.Value, and its zero value is AtWarn.
type Threshold uint8

// The thresholds.
const (
	AtWarn Threshold = iota
	AtCritical
	Any
)

var thresholdNames = [...]string{"warn", "critical", "any"}

func (t Threshold) String() string { return thresholdNames[t] }

// Set implements pflag.Value.
func (t *Threshold) Set(name string) error {
	for i, known := range thresholdNames {
		if name == known {
			*t = Threshold(i)
			return nil
		}
	}
	return fmt.Errorf("use one of %s", strings.Join(thresholdNames[:], ", "))
}

// Type implements pflag.Value.
func (*Threshold) Type() string { return "LEVEL" }

// Permits reports whether the level reaches the threshold.
func (t Threshold) Permits(l Level) bool {
	return t == Any || l == Critical || l == Warn && t == AtWarn
}

// Reading is a level, with the figures behind it in words.
type Reading struct {
	Level  Level  `json:"level"`
	Reason string `json:"reason"`
}

const (
	stallLimit  = 10   // percent of the last ten seconds
	swapInLimit = 1000 // pages a second
)

type figures struct {
	memory
	stall      float64 // PSI full avg10; 0 on a kernel without PSI
	swapInRate float64
}

func (f figures) reading() Reading {
	low := f.availableKiB <= f.totalKiB/10
	halfSwapped := f.swapTotalKiB > 0 && f.swapFreeKiB <= f.swapTotalKiB/2
	thrashing := f.stall >= stallLimit || f.swapInRate >= swapInLimit

	reason := fmt.Sprintf("%.0f%% of memory available", percent(f.availableKiB, f.totalKiB))
	if f.stall >= stallLimit {
		reason += fmt.Sprintf(", stalled %.0f%% of the time", f.stall)
	}
	if f.swapInRate >= swapInLimit {
		reason += fmt.Sprintf(", %.0f pages/s swapped in", f.swapInRate)
	}
	if halfSwapped {
		reason += fmt.Sprintf(", %.0f%% of swap used", 100-percent(f.swapFreeKiB, f.swapTotalKiB))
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
