package leak

import (
	"cmp"
	"time"

	"github.com/brood/brood/internal/linux/pressure"
	"github.com/brood/brood/internal/report/findings"
)

// MinAge protects a browser that its harness detached on purpose and has yet to
// connect to. Nothing lowers it.
const MinAge = 300 * time.Second

// The default weights from which a tree is worth ending.
const (
	DefaultMinFootprint     = 256 << 20
	DefaultMinRootFootprint = 2 << 30
)

// busyCPU is the CPU time beyond which a browser that cannot be asked may be at work.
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

// facts is all that the judgement of a tree rests on. Nil is none.
type facts struct {
	// testBrowser is the first browser, or remnant of one, that is surely for tests.
	testBrowser *member
	hasDriver   bool
	desktop     desktopSign
	// owners are those of a held tree.
	owners []*node

	client *client
	// recentPort is a driver's port that had a client in the last minute, or 0.
	recentPort uint16
	// noEndpoint is set if a browser has no port or pipe at which a client would show.
	noEndpoint bool
	running    bool
	cpu        time.Duration

	age                      time.Duration
	footprint, rootFootprint *uint64
	pressure                 pressure.Reading
	onTerminal               *node
	manager                  *manager
	exempt                   *exemption
	faults                   []error
}

// judge decides by the facts alone. The sentences are added afterwards.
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
		{findings.Unreadable, len(f.faults) > 0},
	} {
		if rule.applies {
			j.BlockedBy = append(j.BlockedBy, rule.blocker)
		}
	}
	return j
}

// isTooLight leaves an unknown weight to the blocker Unreadable.
func (r Rules) isTooLight(f facts) bool {
	return f.footprint != nil && *f.footprint < r.minFootprint() &&
		f.rootFootprint != nil && *f.rootFootprint < *cmp.Or(r.MinRootFootprint, new(uint64(DefaultMinRootFootprint)))
}

func (r Rules) minFootprint() uint64 {
	return *cmp.Or(r.MinFootprint, new(uint64(DefaultMinFootprint)))
}
