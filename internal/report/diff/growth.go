package diff

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/brood/brood/internal/report"
)

// Growth is a pflag.Value for how far the private peak may grow: a percentage
// of the old peak, or a size. The zero value is no limit.
type Growth struct {
	given   string
	percent *big.Rat
	bytes   uint64
}

// Set implements pflag.Value.
func (g *Growth) Set(value string) error {
	parsed := Growth{given: strings.TrimSpace(value)}
	var valid bool
	if digits, isPercent := strings.CutSuffix(parsed.given, "%"); isPercent {
		digits = strings.TrimSpace(digits)
		if strings.Trim(digits, "0123456789.") == "" {
			parsed.percent, valid = new(big.Rat).SetString(digits)
		}
	} else {
		var err error
		parsed.bytes, err = report.ParseSize(value)
		valid = err == nil
	}
	if !valid {
		return fmt.Errorf("%q is no growth: write a percentage such as 10%% or 2.5%%, or a size such as 200M", value)
	}
	*g = parsed
	return nil
}

func (g *Growth) String() string { return g.given }

// Type implements pflag.Value.
func (*Growth) Type() string { return "GROWTH" }

// allows returns the bytes that may be added to an old peak, rounded down.
func (g *Growth) allows(old uint64) *big.Int {
	if g.percent == nil {
		return new(big.Int).SetUint64(g.bytes)
	}
	allowed := new(big.Int).Mul(new(big.Int).SetUint64(old), g.percent.Num())
	return allowed.Quo(allowed, new(big.Int).Mul(g.percent.Denom(), big.NewInt(100)))
}

// Judge fills d.Gates by the rules of report.Limits.Judge.
func (d *Diff) Judge(limit Growth, requireComplete bool) (failed bool, err error) {
	d.Gates = []report.Gate{}
	if limit.given != "" {
		gate, err := d.judgeGrowth(limit)
		if err != nil {
			return false, err
		}
		d.Gates = append(d.Gates, gate)
	}
	if requireComplete {
		gate := report.Gate{Name: "require-complete", Verdict: report.Failed, Processes: []string{}}
		switch {
		case d.incomplete:
			gate.Message = "a report's evidence is incomplete"
		case len(d.Gates) > 0 && d.Gates[0].Verdict == report.Unproven:
			gate.Message = "max-growth is unproven"
		default:
			gate.Verdict, gate.Message = report.Passed, "the evidence of both reports is complete"
		}
		d.Gates = append(d.Gates, gate)
	}
	return slices.ContainsFunc(d.Gates, func(g report.Gate) bool { return g.Verdict == report.Failed }), nil
}

func (d *Diff) judgeGrowth(limit Growth) (report.Gate, error) {
	gate := report.Gate{Name: "max-growth", Verdict: report.Unproven, Processes: []string{}}
	peak := d.Totals.PeakPrivateBytes
	if peak.Delta == nil {
		gate.Message = "the limit is " + limit.given + ", but a private peak is unknown"
		return gate, nil
	}
	allowed := limit.allows(*peak.Old)
	if !allowed.IsUint64() {
		return gate, fmt.Errorf("a growth of %s is too large for 64 bits", limit.given)
	}
	gate.Value, gate.Limit = new(uint64(max(*peak.Delta, 0))), allowed.Uint64()
	gate.Message = d.Headline()
	switch {
	case *gate.Value > gate.Limit:
		gate.Verdict = report.Failed
		gate.Message += ", over the limit of " + limit.given + d.mainCauses(*gate.Value)
	case len(d.Warnings) > 0:
		gate.Message += ", within the limit of " + limit.given + ", but the evidence is incomplete or not alike"
	default:
		gate.Verdict = report.Passed
		gate.Message += ", within the limit of " + limit.given
	}
	return gate, nil
}

// mainCauses names a role and a mark that account for most of the growth.
func (d *Diff) mainCauses(growth uint64) string {
	grew := func(n Named) bool { return n.Delta != nil && *n.Delta > int64(growth/2) }
	var words string
	if i := slices.IndexFunc(d.RolesAtPeak, grew); i >= 0 && d.RolesAtPeak[i].Name != "other" {
		words += ", mostly in the role " + report.Shorten(d.RolesAtPeak[i].Name, 16)
	}
	if i := slices.IndexFunc(d.Marks, grew); i >= 0 {
		words += report.InMark(d.Marks[i].Name)
	}
	return words
}
