package main

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A profile counts the samples of a job.
type profile struct {
	samples int
	// inHooks counts the samples in each BPF program, including what it calls, and in dispatch.
	inHooks map[string]int
}

// dispatch stands for the kernel code between a tracepoint or hooked function and its program.
const dispatch = "the kernel's calls of the programs"

var (
	programSymbol  = regexp.MustCompile(`^bpf_prog_[0-9a-f]{16}_(\w+)`)
	dispatchSymbol = regexp.MustCompile(
		`^(bpf_trace_run|__bpf_trace_|__traceiter_|bpf_trampoline_|__bpf_prog_(enter|exit))`)
)

// parseProfile reads the output of `perf script --fields cpu,ip,sym`. A sample is
// a line with its CPU, and then a line for each frame, the innermost first.
func parseProfile(stacks []byte) (profile, error) {
	var owners []string // For each sample, its key in inHooks, or "".
	for line := range strings.Lines(string(stacks)) {
		fields := strings.Fields(line)
		if len(fields) > 0 && strings.HasPrefix(fields[0], "[") {
			owners = append(owners, "")
		}
		if len(fields) < 2 || len(owners) == 0 {
			continue
		}
		owner := &owners[len(owners)-1]
		symbol := fields[len(fields)-1]
		// The sample counts for the outermost program, since the inner ones are its functions.
		if match := programSymbol.FindStringSubmatch(symbol); match != nil {
			*owner = "`" + match[1] + "`"
		} else if *owner == "" && dispatchSymbol.MatchString(symbol) {
			*owner = dispatch
		}
	}
	p := profile{samples: len(owners), inHooks: map[string]int{}}
	for _, owner := range owners {
		if owner != "" {
			p.inHooks[owner]++
		}
	}
	if len(p.inHooks) == 0 {
		return p, errors.New("the profile shows no hook; perf may be unable to read the kernel's symbols")
	}
	return p, nil
}

// share is the part of the samples that fell in any hook, from 0 to 1.
func (p profile) share() float64 {
	return float64(p.hookSamples()) / float64(p.samples)
}

func (p profile) hookSamples() (sum int) {
	for _, n := range p.inHooks {
		sum += n
	}
	return sum
}

func (p profile) figures() []figure {
	figures := []figure{percent("time in hooks, by profile", p.hookSamples(), p.samples)}
	for _, owner := range slices.Sorted(maps.Keys(p.inHooks)) {
		figures = append(figures, percent("of which "+owner, p.inHooks[owner], p.samples))
	}
	// The error of a share is about the square root of this count.
	return append(figures, count("samples in hooks", p.hookSamples()))
}
