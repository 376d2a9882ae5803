// Package doctor finds out what works on this machine, and how to fix the rest.
package doctor

import (
	"context"
	"slices"
)

// Verdict is the outcome of one check.
type Verdict string

const (
	OK      Verdict = "ok"
	Warn    Verdict = "warn"    // limits brood, but is not what stops exact tracking
	Fail    Verdict = "fail"    // stops exact tracking
	Unknown Verdict = "unknown" // could not be read
)

// Source is what `brood run` takes its events from.
type Source string

// The sources, in the order of preference.
const (
	Agent  Source = "agent"
	BPF    Source = "bpf"
	Procfs Source = "procfs"
	None   Source = "none" // not even /proc is usable
)

// Check is the result of testing one thing that brood depends on.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// Fix is a shell command. Words in capitals, such as IMAGE, are placeholders.
	Fix string `json:"fix,omitempty"`
}

func passed(name, detail string) Check  { return Check{Name: name, Verdict: OK, Detail: detail} }
func unknown(name, detail string) Check { return Check{Name: name, Verdict: Unknown, Detail: detail} }

func warning(name, detail, fix string) Check {
	return Check{Name: name, Verdict: Warn, Detail: detail, Fix: fix}
}
func failure(name, detail, fix string) Check {
	return Check{Name: name, Verdict: Fail, Detail: detail, Fix: fix}
}

// Diagnosis is the source that `brood run` would use, and the checks that explain why.
type Diagnosis struct {
	Source Source  `json:"source"`
	Exact  bool    `json:"exact"`
	Checks []Check `json:"checks"`
}

// Examine loads and attaches the BPF programs, detaches them again, and
// connects to the agent at socket. It changes nothing.
func Examine(ctx context.Context, socket string) Diagnosis {
	return gather(ctx, socket).diagnose()
}

func (f *facts) diagnose() Diagnosis {
	d := Diagnosis{Source: f.source()}
	d.Exact = d.Source == Agent || d.Source == BPF
	agent := []Check{f.checkAgent()}
	ownBPF := append([]Check{
		f.checkKernel(), f.checkBTF(), f.checkCapabilities(), f.checkUserNamespace(), f.checkSeccomp(), f.checkLockdown(),
	}, f.checkHooks()...)
	rest := []Check{
		f.checkMemory(), f.checkWaits(), f.checkLimits(), f.checkContainers(),
		f.checkHidepid(), f.checkPIDNamespace(), f.checkTimeNamespace(),
	}
	switch {
	case d.Source == Agent && f.loadErr != nil && (f.inContainer() || f.bpfWithheld):
		// The fixes for BPF would only give the container privileges that it does not need.
		d.Checks = slices.Concat(agent, rest)
	case f.inContainer():
		// The agent's fix comes first, because it takes the least privilege.
		d.Checks = slices.Concat(agent, ownBPF, rest)
	default:
		d.Checks = slices.Concat(ownBPF, rest, agent)
	}
	for i := range d.Checks {
		if d.Exact && d.Checks[i].Verdict == Fail {
			d.Checks[i].Verdict = Warn
		}
	}
	return d
}

// source depends only on what was actually tried. The other facts serve to explain a failure.
func (f *facts) source() Source {
	switch {
	case f.selfErr != nil:
		return None
	case f.agentErr == nil:
		return Agent
	case f.loadErr == nil:
		return BPF
	}
	return Procfs
}
