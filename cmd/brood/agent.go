package main

import (
	"net"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/agent"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
)

func socketFlag(cmd *cobra.Command, socket *string) {
	cmd.Flags().StringVar(socket, "socket", "",
		"the agent's socket `PATH` (default $BROOD_SOCKET, then "+agentapi.DefaultSocket+")")
}

type agentFlags struct {
	agent.Options
	reap       bool
	retainSize report.Size
	rules      ruleFlags
	otlp       otlpFlag
}

func newAgentCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Track the whole host, for jobs that have no privilege",
		Long: `Track every process on the host, and serve exact reports to users without
privilege. 'brood job' needs the agent. 'brood run', 'ps', 'leaks' and 'reap' use
it if it is running. Each user sees only their own processes and jobs; root sees
all. A container that mounts the socket's directory is served too, and sees only
its own processes and jobs.

It needs root, or CAP_BPF, CAP_PERFMON, CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.
It ends no process unless you give --reap, which also needs CAP_KILL. Then it ends
leaked browsers by the same rules as 'brood reap'.

It logs JSON lines to stderr. BROOD_LOG sets the level, such as debug.`,
		Example: `  sudo brood agent
  sudo brood agent --metrics-addr 127.0.0.1:9477 --reap`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	socketFlag(cmd, &f.Socket)
	flags.StringVar(&f.StateDir, "state-dir", "/var/lib/brood", "keep finished reports in `DIR`")
	flags.StringVar(&f.MetricsAddr, "metrics-addr", "", "serve Prometheus metrics at `HOST:PORT`")
	f.otlp.register(cmd, "each finished job")
	flags.DurationVar(&f.Retention.Age, "retain-age", 14*24*time.Hour, "remove a report after this `DURATION`")
	f.retainSize.Bytes = new(uint64(1 << 30))
	flags.Var(&f.retainSize, "retain-size", "keep at most this size of reports for each user")
	flags.IntVar(&f.Retention.Reports, "retain-count", 10_000, "keep at most `N` reports for each user")
	flags.IntVar(&f.MaxJobs, "max-jobs", agent.DefaultMaxJobs, "allow each user and each container `N` open jobs")
	flags.IntVar(&f.MaxHostJobs, "max-host-jobs", agent.DefaultMaxHostJobs,
		"allow `N` open jobs in total; containers may use half of them")
	flags.BoolVar(&f.reap, "reap", false, "end leaked browsers, as 'brood reap --yes' does")
	flags.DurationVar(&f.ReapEvery, "reap-every", 30*time.Second, "with --reap, scan for leaks every `DURATION`")
	f.rules.register(cmd)
	cmd.AddCommand(newPrivateAgentCommand())
	return cmd
}

func (f *agentFlags) run(cmd *cobra.Command, _ []string) error {
	if err := f.check(); err != nil {
		return err
	}
	opts := f.Options
	opts.Socket = agentapi.SocketPath(f.Socket)
	opts.Retention.Bytes = *f.retainSize.Bytes
	opts.Rules = f.rules.rules()
	opts.Log = newServiceLogger()
	if !f.reap {
		opts.ReapEvery = 0
	}
	export, drain, err := f.otlp.startQueue(opts.Log)
	if err != nil {
		return err
	}
	defer drain()
	opts.Export = export
	signal.Ignore(syscall.SIGPIPE) // The agent must keep tracking if its log's reader goes away.
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	return agent.Run(ctx, opts)
}

func (f *agentFlags) check() error {
	if _, _, err := net.SplitHostPort(f.MetricsAddr); err != nil && f.MetricsAddr != "" {
		return usageErrorf("--metrics-addr is %q; give HOST:PORT, such as 127.0.0.1:9477", f.MetricsAddr)
	}
	switch {
	case f.StateDir == "":
		return usageErrorf("--state-dir needs a directory")
	case f.Retention.Age <= 0 || *f.retainSize.Bytes == 0 || f.Retention.Reports <= 0:
		return usageErrorf("--retain-age, --retain-size and --retain-count must be above 0")
	case f.MaxJobs <= 0:
		return usageErrorf("--max-jobs is %d; it must be at least 1", f.MaxJobs)
	case f.MaxHostJobs < 2:
		return usageErrorf("--max-host-jobs is %d; it must be at least 2", f.MaxHostJobs)
	case f.ReapEvery < 100*time.Millisecond:
		return usageErrorf("--reap-every is %s; it must be at least 100ms", f.ReapEvery)
	}
	return nil
}
