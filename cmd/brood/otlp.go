package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/view/otlp/exporter"
)

// otlpFlag is --otlp. Without it, brood reads none of OpenTelemetry's variables.
type otlpFlag bool

const notSent = "the job was not sent whole to OpenTelemetry"

func (f *otlpFlag) register(cmd *cobra.Command, what string) {
	cmd.Flags().BoolVar((*bool)(f), "otlp", false, "send "+what+" to OpenTelemetry, as the OTEL_* variables say")
}

func newExporter(log zerolog.Logger) (*exporter.Exporter, error) {
	e, warnings, err := exporter.FromEnv(os.Getenv)
	if err != nil {
		return nil, fmt.Errorf("--otlp: %w", err)
	}
	for _, warning := range warnings {
		log.Warn().Msg(warning)
	}
	return e, nil
}

// send is for a command whose task is to send, so any failure is an error.
func (f otlpFlag) send(ctx context.Context, r *report.Report) error {
	if !f {
		return nil
	}
	e, err := newExporter(newLogger(os.Stderr))
	if err != nil {
		return err
	}
	if err := e.Send(ctx, r); err != nil {
		return fmt.Errorf("%s: %w", notSent, err)
	}
	return nil
}

// sender is for a command whose status is the job's, so a failure is only a warning. It reads the variables at once,
// and returns nil if nothing is to be sent.
func (f otlpFlag) sender(log zerolog.Logger) func(context.Context, *report.Report) {
	if !f {
		return nil
	}
	e, err := newExporter(log)
	if err != nil {
		log.Warn().Err(err).Msg("nothing is sent to OpenTelemetry")
		return nil
	}
	return func(ctx context.Context, r *report.Report) {
		if err := e.Send(ctx, r); err != nil {
			log.Warn().Err(err).Msg(notSent)
		}
	}
}

// sendOrWarn calls the sender. A signal ends only the sending, so that the command keeps its status.
func (f otlpFlag) sendOrWarn(ctx context.Context, r *report.Report) {
	if send := f.sender(newLogger(os.Stderr)); send != nil {
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
		defer stop()
		send(ctx, r)
	}
}

// drainTimeout is how long a stopping agent goes on sending.
const drainTimeout = 3 * time.Second

// startQueue returns what takes the agent's reports, which is nil without the flag, and what ends the sending.
func (f otlpFlag) startQueue(log zerolog.Logger) (add func(*report.Report), drain func(), err error) {
	if !f {
		return nil, func() {}, nil
	}
	e, err := newExporter(log)
	if err != nil {
		return nil, nil, err
	}
	e.Options.Parent = nil // Whatever has started the agent is not above its users' jobs.
	queue := exporter.NewQueue(e, func(r *report.Report, err error) {
		log.Warn().Str("job", r.Job.ID).Err(err).Msg(notSent)
	})
	return queue.Add, func() { queue.Close(drainTimeout) }, nil
}
