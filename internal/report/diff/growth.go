package diff

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/report"
)

// Growth is a pflag.Value for how far a peak may grow: a percentage
// of the old peak, or a size. The zero value is no limit.
type Growth struct {
	given   string
	percent *big.Rat
	// amount is in the figure's own unit.
	amount uint64
}

// Set implements pflag.Value.
func (g *Growth) Set(value string) error {
	return g.set(value, report.ParseSize, "a size such as 200M")
}

// TimeGrowth is a [Growth] of milliseconds: a percentage, or a duration.
type TimeGrowth struct{ Growth }

// Set implements pflag.Value.
func (g *TimeGrowth) Set(value string) error {
	return g.set(value, func(value string) (uint64, error) {
		d, err := time.ParseDuration(strings.TrimSpace(value))
		if d < 0 {
			return 0, errors.New("a negative time")
		}
		return uint64(d.Milliseconds()), err
	}, "a time such as 30s")
}

func (g *Growth) set(value string, parseAmount func(string) (uint64, error), example string) error {
	parsed := Growth{given: strings.TrimSpace(value)}
	var valid bool
	if digits, isPercent := strings.CutSuffix(parsed.given, "%"); isPercent {
		digits = strings.TrimSpace(digits)
		if strings.Trim(digits, "0123456789.") == "" {
			parsed.percent, valid = new(big.Rat).SetString(digits)
		}
	} else {
		var err error
		parsed.amount, err = parseAmount(value)
		valid = err == nil
	}
	if !valid {
		return fmt.Errorf("%q is no growth: write a percentage such as 10%% or 2.5%%, or %s", value, example)
	}
	*g = parsed
	return nil
}

func (g *Growth) String() string { return g.given }

// Type implements pflag.Value.
func (*Growth) Type() string { return "GROWTH" }

// covers reports whether the step from one peak to another is within the limit.
func (g *Growth) covers(old, now uint64) bool {
	return now <= old || g.allows(old).Cmp(new(big.Int).SetUint64(now-old)) >= 0
}

// allows returns what may be added to an old figure, rounded down.
func (g *Growth) allows(old uint64) *big.Int {
	if g.percent == nil {
		return new(big.Int).SetUint64(g.amount)
	}
	allowed := new(big.Int).Mul(new(big.Int).SetUint64(old), g.percent.Num())
	return allowed.Quo(allowed, new(big.Int).Mul(g.percent.Denom(), big.NewInt(100)))
}

// above returns where the highest allowed peak lies, given where the old one does.
func (g *Growth) above(old estimate.Range) estimate.Range {
	raise := func(peak uint64) uint64 {
		sum := new(big.Int).Add(g.allows(peak), new(big.Int).SetUint64(peak))
		if !sum.IsUint64() {
			return math.MaxUint64
		}
		return sum.Uint64()
	}
	limit := estimate.Range{Lower: raise(old.Lower), Best: raise(old.Best)}
	if old.Upper != nil {
		limit.Upper = new(raise(*old.Upper))
	}
	return limit
}

func (g *Growth) errTooLarge() error {
	return fmt.Errorf("a growth of %s is too large for 64 bits", g.given)
}
