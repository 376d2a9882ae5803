package main

import (
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/agent"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
)

func socketFlag(cmd *cobra.Command, socket *string) {
	cmd.Flags().StringVar(socket, "socket", "", "the agent's socket `PATH` (default $BROOD_SOCKET, then "+agentapi.DefaultSocket+")")
}

type agentFlags struct {
	agent.Options
	reap       bool
	retainSize report.Size
	rules      ruleFlags
}

func newAgentCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Track the whole host, for jobs that have no privilege",
		Long: `Track every process on the host, and serve exact reports to users without
privilege. brood run, job, ps and leaks use the agent when it answers. Each user
sees only their own processes and jobs; root sees all. A container that has the
socket's directory mounted is served too, and sees only itself.

It needs root, or CAP_BPF, CAP_PERFMON, CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.
It only observes, unless --reap (with CAP_KILL) lets it end leaked browsers by
the rules of brood reap. It logs JSON lines to stderr; BROOD_LOG sets the level.`,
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
	flags.DurationVar(&f.Retention.Age, "retain-age", 14*24*time.Hour, "remove a report after this `DURATION`")
	f.retainSize.Bytes = new(uint64(1 << 30))
	flags.Var(&f.retainSize, "retain-size", "keep at most this much of each user's reports")
	flags.IntVar(&f.Retention.Reports, "retain-count", 10_000, "keep at most `N` reports of each user")
	flags.IntVar(&f.MaxJobs, "max-jobs", agent.DefaultMaxJobs, "allow each user and each container `N` open jobs")
	flags.IntVar(&f.MaxHostJobs, "max-host-jobs", agent.DefaultMaxHostJobs, "allow `N` open jobs in all, half of them to containers")
	flags.BoolVar(&f.reap, "reap", false, "end the leaked trees that the rules permit")
	flags.DurationVar(&f.ReapEvery, "reap-every", 30*time.Second, "with --reap, look for leaks after each `DURATION`")
	f.rules.register(cmd)
	cmd.AddCommand(newPrivateAgentCommand())
	return cmd
}

func (f *agentFlags) run(cmd *cobra.Command, _ []string) error {
	if err := f.check(); err != nil {
		return err
	}
	opts := f.Options
	opts.Socket, opts.Retention.Bytes = agentapi.SocketPath(f.Socket), *f.retainSize.Bytes
	opts.Rules, opts.Log = f.rules.rules(), newServiceLogger()
	if !f.reap {
		opts.ReapEvery = 0
	}
	signal.Ignore(syscall.SIGPIPE) // a log that nobody reads must not end the tracking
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

// newServiceLogger returns a daemon's log: JSON lines, or plain ones on a terminal.
func newServiceLogger() zerolog.Logger {
	log := zerolog.New(os.Stderr).With().Timestamp().Logger()
	if isatty.IsTerminal(os.Stderr.Fd()) {
		log = newLogger(os.Stderr)
	}
	return log.Level(logLevel(zerolog.InfoLevel))
}
