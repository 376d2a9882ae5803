package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/classify/program"
	"github.com/brood/brood/internal/view/rss"
	"github.com/brood/brood/procfs"
)

type rssFlags struct {
	json     bool
	pss      bool
	procRoot string
	tree     []string
}

func newRSSCommand() *cobra.Command {
	var flags rssFlags
	cmd := &cobra.Command{
		Use:   "rss [flags] {PID[:START_TICKS]... | --tree PID}",
		Short: "Show the memory that processes hold now",
		Long: `Show the current memory of a list of processes, or of one process and its descendants.

Private memory is anonymous memory plus swap. A sum of RSS counts a shared page
once for each process, while PSS divides the page among them. With --pss, the first
figure is private and shared memory together, with each page counted once.

You can list up to 256 PIDs. The command fails if any of them cannot be measured.
Add :START_TICKS (start_ticks in the JSON) to make it fail also if the PID now
belongs to another process.

The exit status is 1 for a failure or an incomplete tree, and 2 for bad usage.`,
		Example: `  brood rss 4242 4250
  brood rss --json 4242:918280
  brood rss --pss --tree 4242`,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     cobra.NoFileCompletions,
		RunE:                  flags.run,
	}
	cmd.Flags().StringArrayVar(&flags.tree, "tree", nil, "measure `PID` and all its descendants")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&flags.pss, "pss", false, "also read PSS and shared memory, which is slow")
	cmd.Flags().StringVar(&flags.procRoot, "proc-root", "/proc", "read `DIR` in place of /proc")
	return cmd
}

func (f *rssFlags) run(cmd *cobra.Command, args []string) error {
	snapshot, err := f.measure(args)
	if err != nil {
		return explainRSSError(err)
	}
	replaceTitles(procfs.New(f.procRoot), snapshot.Members)
	view := rss.View{Snapshot: snapshot, Tree: len(f.tree) > 0, PSS: f.pss}
	if f.pss {
		if view.Sum, err = snapshot.Footprint(); err != nil {
			return err
		}
	}
	write := view.WriteText
	if f.json {
		write = view.WriteJSON
	}
	if err := write(cmd.OutOrStdout()); err != nil {
		return fmt.Errorf("write the result: %w", err)
	}
	if !snapshot.Complete {
		return fmt.Errorf("incomplete: %s; run as root to read every process", view.Gaps())
	}
	return nil
}

func (f *rssFlags) measure(args []string) (procfs.Snapshot, error) {
	switch {
	case f.procRoot == "":
		return procfs.Snapshot{}, usageErrorf("--proc-root is empty: name a directory, such as /proc")
	case len(f.tree) > 1 || len(f.tree) == 1 && len(args) > 0:
		return procfs.Snapshot{}, usageErrorf("--tree takes one PID, and no others beside it")
	}
	var members []procfs.Member
	for _, arg := range append(args, f.tree...) {
		member, err := parseProcessArg(arg)
		if err != nil {
			return procfs.Snapshot{}, err
		}
		members = append(members, member)
	}
	root, opts := procfs.New(f.procRoot), procfs.Options{PSS: f.pss}
	if len(f.tree) > 0 {
		return root.Tree(members[0], opts)
	}
	return root.Sample(members, opts)
}

// replaceTitles replaces each process name that may contain arguments, and so secrets, with
// the name of its program. Only a name with a space can, so the others need no extra read.
func replaceTitles(root procfs.FS, members []procfs.Sample) {
	for i := range members {
		if m := &members[i]; strings.Contains(m.Name, " ") {
			m.Name = program.NameIn(root, procfs.Member{PID: m.PID, StartTicks: m.StartTicks}, m.Name)
		}
	}
}

// parseProcessArg parses PID or PID:START_TICKS.
func parseProcessArg(arg string) (procfs.Member, error) {
	pidText, ticksText, hasTicks := strings.Cut(arg, ":")
	pid, err := strconv.ParseUint(pidText, 10, 31)
	member := procfs.Member{PID: int(pid)}
	if err == nil && hasTicks {
		member.StartTicks = new(uint64)
		*member.StartTicks, err = strconv.ParseUint(ticksText, 10, 64)
	}
	if err != nil {
		return procfs.Member{}, usageErrorf("%q is not a PID or PID:START_TICKS, such as 4242 or 4242:918280", arg)
	}
	return member, nil
}

// explainRSSError adds advice to an error. It is bad usage if the arguments alone are wrong,
// and an ordinary failure if it depends on the state of the processes.
func explainRSSError(err error) error {
	_, invalid := errors.AsType[*procfs.InvalidPIDError](err)
	_, duplicate := errors.AsType[*procfs.DuplicatePIDError](err)
	_, tooLarge := errors.AsType[*procfs.SetTooLargeError](err)
	_, badRoot := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, procfs.ErrEmptySet):
		return usageErrorf("%w: name at least one PID, or use --tree PID", err)
	case tooLarge:
		return usageErrorf("%w; --tree PID measures larger families", err)
	case invalid, duplicate:
		return usageErrorf("%w", err)
	case badRoot:
		return fmt.Errorf("%w; --proc-root must name a directory laid out like /proc", err)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; run as that process's user or as root", err)
	}
	return err
}
