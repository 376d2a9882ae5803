package main

import (
	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
)

// gateFlags are the limits that a command checks its report against.
type gateFlags struct {
	maxMemory   report.Size
	maxRenderer report.Size
	// others has the limits that need no parsing.
	others gate.Limits
}

func (g *gateFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&g.maxMemory, "max-memory", "fail if the job's memory, private and shared, peaks above SIZE, such as 2G")
	flags.Var(&g.maxRenderer, "max-renderer", "fail if one renderer's private memory peaks above SIZE")
	flags.BoolVar(&g.others.FailOnLeak, "fail-on-leak", false, "fail if a process outlives the job")
	flags.BoolVar(&g.others.FailOnCrash, "fail-on-crash", false,
		"fail if a process dies of a fault, an OOM kill, a limit, or a kill from outside")
	flags.StringArrayVar(&g.others.AllowCrash, "allow-crash", nil,
		"the program or container `NAME`, and what it starts, may crash (may be repeated)")
	doubtFlags(cmd, &g.others.AllowUnproven, &g.others.RequireComplete)
}

// doubtFlags say which unproven gates fail the build.
func doubtFlags(cmd *cobra.Command, allowUnproven, requireComplete *bool) {
	cmd.Flags().BoolVar(allowUnproven, "allow-unproven", false, "do not fail if brood cannot decide a gate")
	cmd.Flags().BoolVar(requireComplete, "require-complete", false,
		"fail on any gap in the evidence and any unproven gate, also from polling /proc")
}

func (g *gateFlags) check() error {
	if len(g.others.AllowCrash) > 0 && !g.others.FailOnCrash {
		return usageErrorf("--allow-crash makes an exception to --fail-on-crash; give that too")
	}
	return checkNames("--allow-crash", g.others.AllowCrash)
}

func (g *gateFlags) limits() gate.Limits {
	limits := g.others
	limits.MaxMemory = g.maxMemory.Bytes
	limits.MaxRenderer = g.maxRenderer.Bytes
	return limits
}
