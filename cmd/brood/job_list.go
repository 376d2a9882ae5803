package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/estimate"
	"github.com/brood/brood/internal/text"
)

func newJobListCommand() *cobra.Command {
	var asJSON bool
	var socket string
	cmd := &cobra.Command{
		Use:   "list [--json]",
		Short: "List your open and finished jobs (as root: everyone's)",
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := dialAgent(cmd.Context(), socket)
			if err != nil {
				return err
			}
			list, err := client.List(cmd.Context())
			if err != nil {
				return err
			}
			return printResult(cmd, asJSON, list, writeJobs)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	socketFlag(cmd, &socket)
	return cmd
}

func writeJobs(w io.Writer, list agentapi.JobList) error {
	if len(list.Jobs) == 0 {
		_, err := fmt.Fprintln(w, "No jobs.")
		return err
	}
	// An ID is shown with its serial only if its owner has used it more than once.
	ownerAndID := func(job agentapi.Job) string { return fmt.Sprintf("%d/%s/%s", job.UID, job.Namespace, job.ID) }
	uses := map[string]int{}
	for _, job := range list.Jobs {
		uses[ownerAndID(job)]++
	}

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	ownerTitle := "UID"
	hasContainers := slices.ContainsFunc(list.Jobs, func(job agentapi.Job) bool { return job.Container != "" })
	if hasContainers {
		ownerTitle += "\tCONTAINER"
	}
	fmt.Fprintf(table, "ID\t%s\tSTARTED\tPROCESSES\tPEAK\tLEAKED\tCPU\tSTATE\n", ownerTitle)
	for _, job := range list.Jobs {
		id := job.ID
		if uses[ownerAndID(job)] > 1 {
			id = job.Name().ID
		}
		started := "-"
		if job.StartedAt != nil {
			started = job.StartedAt.Local().Format(time.DateTime)
		}
		figures := "-\t-\t-\t-"
		state := string(job.State)
		if o := job.Outcome; o != nil {
			figures = fmt.Sprintf("%d\t%s\t%d\t%s", o.Processes, describePeak(o), o.Leaked, describeCPU(o))
			if !o.Complete {
				state += ", incomplete"
			}
		}
		if job.Problem != "" {
			state += ": " + job.Problem
		}
		owner := strconv.FormatUint(uint64(job.UID), 10)
		if hasContainers {
			owner += "\t" + text.Safe(describeContainer(job))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", text.Safe(id), owner, started, figures, text.Safe(state))
	}
	return table.Flush()
}

func describeContainer(job agentapi.Job) string {
	if docker.IsID(job.Container) {
		return docker.ShortID(job.Container)
	}
	return cmp.Or(job.Container, "-")
}

// describePeak returns the peak memory, with its range if that is wide. If only the private peak is known,
// it returns that with a label.
func describePeak(o *agentapi.Outcome) string {
	if o.PeakMemoryBytes == nil && o.PeakPrivateBytes != nil {
		return text.Bytes(*o.PeakPrivateBytes) + " private"
	}
	if o.PeakMemoryBytes != nil && o.PeakMemoryLowerBytes != nil {
		peak := estimate.Range{Lower: *o.PeakMemoryLowerBytes, Best: *o.PeakMemoryBytes, Upper: o.PeakMemoryUpperBytes}
		if peak.IsWide() {
			return fmt.Sprintf("%s (%s)", text.Bytes(peak.Best), peak)
		}
	}
	return text.MaybeBytes(o.PeakMemoryBytes)
}

// describeCPU returns the CPU time, and the cause if the job was short of CPU.
func describeCPU(o *agentapi.Outcome) string {
	if o.CPU == nil {
		return "-"
	}
	used := text.Duration(o.CPU.Duration())
	if o.Shortage != nil {
		return fmt.Sprintf("%s, short (%s)", used, text.Safe(string(*o.Shortage)))
	}
	return used
}
