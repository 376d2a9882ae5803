package run

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

// Level is an amount of memory: a size, or a percentage of the job's room, which is the memory available at its
// start. The zero value is off. It is a pflag.Value.
type Level struct {
	bytes   uint64
	percent float64
	// given is the user's own text, and empty for a default.
	given string
}

// DefaultWarnLevel is the default of --warn-at. Unlike an explicit level, it is silently off where it cannot work.
var DefaultWarnLevel = Level{percent: 90}

const levelExample = "write a level as 2G, as 90% of the job's room, or as off"

// Set implements pflag.Value.
func (l *Level) Set(value string) (err error) {
	*l = Level{given: value}
	number, isPercentage := strings.CutSuffix(strings.TrimSpace(value), "%")
	switch {
	case strings.EqualFold(number, "off") && !isPercentage:
		return nil
	case isPercentage:
		l.percent, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || !(l.percent > 0 && l.percent <= 100) {
			return errors.New("a percentage must be above 0 and at most 100: " + levelExample)
		}
	default:
		if l.bytes, err = report.ParseSize(value); err != nil {
			return fmt.Errorf("%w, or a percentage as 90%%", err)
		} else if l.bytes == 0 {
			return errors.New("every job is over a level of 0: " + levelExample)
		}
	}
	return nil
}

func (l *Level) String() string {
	if l.given == "" && l.percent > 0 {
		return fmt.Sprint(l.percent, "%")
	}
	return l.given
}

// Type implements pflag.Value.
func (*Level) Type() string { return "LEVEL" }

// isExplicit reports whether the user has asked for this level.
func (l *Level) isExplicit() bool { return l.given != "" && (l.bytes > 0 || l.percent > 0) }

// resolve returns the level in bytes, or 0 if it is off. room is nil if it is unknown.
func (l *Level) resolve(room *uint64, flag string) (uint64, error) {
	switch {
	case l.percent > 0 && room != nil:
		return max(uint64(float64(*room)*l.percent/100), 1), nil
	case l.percent > 0 && l.isExplicit():
		return 0, fmt.Errorf("%s is %s of the job's room, which brood cannot read here; "+
			"give a size, as in: %[1]s 2G", flag, l.given)
	case room != nil && l.bytes > *room:
		return 0, fmt.Errorf("%s is %s, but the job has room for only %s; "+
			"give a lower level, as in: %[1]s 90%%", flag, l.given, text.Bytes(*room))
	}
	return l.bytes, nil
}
