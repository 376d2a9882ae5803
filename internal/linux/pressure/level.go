package pressure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Level is a degree of memory pressure. The zero value is Unknown.
type Level string

const (
	Unknown  Level = ""
	Normal   Level = "normal"
	Warn     Level = "warn"
	Critical Level = "critical"
)

func (l Level) String() string { return cmp.Or(string(l), "unknown") }

// MarshalText implements encoding.TextMarshaler.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// Threshold is the lowest level at which `brood reap` may end leaked processes.
// It is a pflag.Value, and its zero value is AtWarn.
type Threshold uint8

const (
	AtWarn Threshold = iota
	AtCritical
	Any
)

var thresholdNames = []string{"warn", "critical", "any"}

func (t Threshold) String() string { return thresholdNames[t] }

// Set implements pflag.Value.
func (t *Threshold) Set(name string) error {
	i := slices.Index(thresholdNames, name)
	if i < 0 {
		return fmt.Errorf("use one of %s", strings.Join(thresholdNames, ", "))
	}
	*t = Threshold(i)
	return nil
}

// Type implements pflag.Value.
func (*Threshold) Type() string { return "LEVEL" }

// Permits reports whether the level reaches the threshold. Unknown reaches only Any.
func (t Threshold) Permits(l Level) bool {
	return t == Any || l == Critical || l == Warn && t == AtWarn
}
