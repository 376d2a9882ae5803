package leak

import (
	"fmt"
	"strings"
	"time"

	"github.com/brood/brood/internal/pressure"
	"github.com/brood/brood/internal/text"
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
	// Keep holds names of programs, of scripts, or paths of executables.
	Keep []string
}

// evidence is all that a judgement rests on. A string is a finding in words,
// and empty if there is none.
type evidence struct {
	subject string // what the tree is, such as "a headless browser"
	desktop string
	use

	age                      time.Duration
	footprint, rootFootprint *uint64
	pressure                 pressure.Reading
	terminal                 string
	running                  bool
	cpu                      time.Duration
	managed                  string
	exempt                   string
	faults                   []string
}

// use is what a tree's endpoints tell.
type use struct {
	client       string
	recentClient string
	// mute is set if some of the tree has no endpoint at which a client would show.
	mute bool
}

func (r Rules) judge(e evidence) *Judgement {
	j := &Judgement{BlockedBy: []Blocker{}, Why: map[Blocker]string{}}
	switch {
	case e.desktop != "":
		j.Verdict, j.Reason = Desktop, e.desktop
	case e.client != "":
		j.Verdict, j.Reason = InUse, e.client
	case len(e.faults) > 0:
		j.Verdict, j.Reason = Leaked, e.subject+", with no client as far as could be read"
	default:
		j.Verdict, j.Reason = Leaked, e.subject+" that nobody drives"
	}
	for _, rule := range []struct {
		blocker Blocker
		why     string
	}{
		{Age, tooYoung(e.age)},
		{Weight, r.tooLight(e.footprint, e.rootFootprint)},
		{Pressure, r.tooCalm(e.pressure)},
		{Terminal, e.terminal},
		{Busy, e.busy()},
		{Managed, e.managed},
		{Exempt, e.exempt},
		{Unreadable, summarize(e.faults)},
	} {
		if rule.why != "" {
			j.BlockedBy = append(j.BlockedBy, rule.blocker)
			j.Why[rule.blocker] = rule.why
		}
	}
	return j
}

func tooYoung(age time.Duration) string {
	if age >= MinAge {
		return ""
	}
	return fmt.Sprintf("has run for %s, and may have been detached on purpose; old enough in %s",
		text.Duration(age), text.Duration(MinAge-age))
}

// tooLight leaves an unknown weight to the blocker Unreadable.
func (r Rules) tooLight(tree, root *uint64) string {
	minTree, minRoot := valueOr(r.MinFootprint, DefaultMinFootprint), valueOr(r.MinRootFootprint, DefaultMinRootFootprint)
	if tree == nil || root == nil || *tree >= minTree || *root >= minRoot {
		return ""
	}
	return fmt.Sprintf("holds %s, under the %s of --min-footprint", text.Bytes(*tree), text.Bytes(minTree))
}

func (r Rules) tooCalm(now pressure.Reading) string {
	if r.Pressure.Permits(now.Level) {
		return ""
	}
	return fmt.Sprintf("memory pressure is %s, and must reach %s; --pressure any lifts this", now.Level, r.Pressure)
}

func (e evidence) busy() string {
	switch {
	case e.recentClient != "":
		return e.recentClient
	case e.mute && e.running:
		return "is running now, and has no DevTools endpoint to tell for whom"
	case e.mute && e.cpu > busyCPU:
		return fmt.Sprintf("has used %s of CPU, and has no DevTools endpoint to tell for whom", text.Duration(e.cpu))
	}
	return ""
}

func summarize(faults []string) string {
	const shown = 2
	if len(faults) > shown {
		return fmt.Sprintf("%s; and %d more", strings.Join(faults[:shown], "; "), len(faults)-shown)
	}
	return strings.Join(faults, "; ")
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
