// Package doctor finds out what works on this machine, and how to fix the rest.
package doctor

import (
	"context"
	"slices"
)

// Verdict is the outcome of one check.
type Verdict string

// The verdicts.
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

// Check is one thing that brood depends on.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// Fix is a shell command, in which words in capitals stand for the user's own.
	Fix string `json:"fix,omitempty"`
}

// Diagnosis is the answer, and the checks that lead to it.
type Diagnosis struct {
	Source Source  `json:"source"`
	Exact  bool    `json:"exact"`
	Checks []Check `json:"checks"`
}

// Examine loads and attaches the BPF programs, detaches them again, and asks
// the agent at socket. It changes nothing.
func Examine(ctx context.Context, socket string) Diagnosis {
	return gather(ctx, socket).diagnose()
}

func (f *facts) diagnose() Diagnosis {
	d := Diagnosis{Source: f.source()}
	d.Exact = d.Source == Agent || d.Source == BPF
	agent := []Check{f.checkAgent()}
	ownBPF := append([]Check{f.checkKernel(), f.checkBTF(), f.checkCapabilities(), f.checkUserNamespace(), f.checkSeccomp(), f.checkLockdown()}, f.checkHooks()...)
	rest := []Check{f.checkMemory(), f.checkHidepid(), f.checkPIDNamespace(), f.checkTimeNamespace()}
	switch {
	case d.Source == Agent && f.loadErr != nil && (f.inContainer() || f.withheld):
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

// source depends only on the attempts that were made. The other facts explain
// why one failed.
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
