package leak

import (
	"cmp"
	"time"

	"github.com/brood/brood/internal/linux/pressure"
	"github.com/brood/brood/internal/report/findings"
)

// MinAge protects a browser that its harness has detached on purpose and has not yet connected to. No flag lowers
// it.
const MinAge = 300 * time.Second

// These are the default footprints, in bytes, from which a tree is worth terminating.
const (
	DefaultMinFootprint     = 256 << 20
	DefaultMinRootFootprint = 2 << 30
)

// busyCPU is the CPU time above which a browser without a port or pipe is assumed to be in use.
const busyCPU = 60 * time.Second

// Rules are the settings that an operator may change. The zero value has the defaults.
type Rules struct {
	// A tree is too light if it is under MinFootprint and its root is under
	// MinRootFootprint, both in bytes.
	MinFootprint, MinRootFootprint *uint64
	Pressure                       pressure.Threshold
	// Keep holds the names given to --keep.
	Keep []string
}

// facts is everything that the judgement of a tree depends on. A nil field means that nothing was found.
type facts struct {
	// testBrowser is the first browser, or remnant of one, that is certainly a test browser.
	testBrowser *member
	hasDriver   bool
	desktop     desktopReason
	// owners is set for a held tree.
	owners []*proc

	client *client
	// recentPort is a driver's port that had a client in the last minute, or 0.
	recentPort uint16
	// noEndpoint is set if a browser has no port or pipe on which a client could be detected.
	noEndpoint bool
	running    bool
	cpu        time.Duration

	age                      time.Duration
	footprint, rootFootprint *uint64
	pressure                 pressure.Reading
	onTerminal               *proc
	manager                  *manager
	exempt                   *exemption
	readErrs                 []error
}

// judge decides from the facts alone. [Rules.explain] adds the reasons afterwards.
func (r Rules) judge(f facts) *findings.Judgement {
	j := &findings.Judgement{Verdict: findings.Leaked, BlockedBy: []findings.Blocker{}}
	switch {
	case f.owners != nil:
		j.Verdict = findings.Held
	case f.desktop != notDesktop:
		j.Verdict = findings.Desktop
	case f.client != nil:
		j.Verdict = findings.InUse
	}
	for _, rule := range []struct {
		blocker findings.Blocker
		applies bool
	}{
		{findings.Age, f.age < MinAge},
		{findings.Weight, r.isTooLight(f)},
		{findings.Pressure, !r.Pressure.Permits(f.pressure.Level)},
		{findings.Terminal, f.onTerminal != nil},
		{findings.Busy, f.recentPort != 0 || f.noEndpoint && (f.running || f.cpu > busyCPU)},
		{findings.Managed, f.manager != nil},
		{findings.Exempt, f.exempt != nil},
		{findings.Unreadable, len(f.readErrs) > 0},
	} {
		if rule.applies {
			j.BlockedBy = append(j.BlockedBy, rule.blocker)
		}
	}
	return j
}

// isTooLight is false for an unknown footprint, which blocks the tree as unreadable instead.
func (r Rules) isTooLight(f facts) bool {
	minRoot := *cmp.Or(r.MinRootFootprint, new(uint64(DefaultMinRootFootprint)))
	return f.footprint != nil && *f.footprint < r.minFootprint() && f.rootFootprint != nil && *f.rootFootprint < minRoot
}

func (r Rules) minFootprint() uint64 {
	return *cmp.Or(r.MinFootprint, new(uint64(DefaultMinFootprint)))
}
