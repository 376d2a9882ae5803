package main

import (
	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report"
)

// gateFlags are the limits that a command holds its report against.
type gateFlags struct {
	maxMemory, maxPeak, maxRenderer report.Size
	switches                        report.Limits
}

func (g *gateFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&g.maxMemory, "max-memory", "fail if the job's memory, private and shared, peaks above SIZE, such as 2G")
	flags.Var(&g.maxPeak, "max-peak", "fail if the job's private memory alone peaks above SIZE")
	flags.Var(&g.maxRenderer, "max-renderer", "fail if one renderer's private memory peaks above SIZE")
	flags.BoolVar(&g.switches.FailOnLeak, "fail-on-leak", false, "fail if a process outlives the job")
	flags.BoolVar(&g.switches.FailOnCrash, "fail-on-crash", false, "fail if a browser's process crashes, or any is OOM-killed")
	flags.BoolVar(&g.switches.FailOnAnyCrash, "fail-on-any-crash", false, "fail if any process dies of a fault or at a limit, or is killed from outside")
	flags.BoolVar(&g.switches.RequireComplete, "require-complete", false, "fail if the evidence is incomplete, or a gate is unproven")
}

func (g *gateFlags) limits() report.Limits {
	limits := g.switches
	limits.MaxMemory, limits.MaxPeak, limits.MaxRenderer = g.maxMemory.Bytes, g.maxPeak.Bytes, g.maxRenderer.Bytes
	return limits
}
