package agent

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"

	"github.com/rs/zerolog"

	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/docker"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/engine"
	"github.com/brood/brood/procfs"
)

// RunPrivate serves one client process, until that calls Quit or exits. The client may have one job at a time:
// one that it launches, or the steps of a runner above it that has its user. Nothing outside that tree is tracked but
// container runtimes, if containers is true and the job uses Docker. The agent creates no file: it listens on an
// abstract socket, whose name it passes to ready.
func RunPrivate(ctx context.Context, client procfs.Member, containers bool, ready func(socket string) error) error {
	a, err := newAgent(ctx, store.Diskless(), jobLimits{1, 1}, zerolog.Nop())
	if err != nil {
		return err
	}
	defer a.stop()
	a.onlyPID = client.PID
	var clientExited <-chan struct{}
	stat, _, err := process.Inspect(client)
	if err == nil {
		clientExited, err = process.IDFromStat(stat).WatchExit(a.ctx)
	}
	if err != nil {
		return fmt.Errorf("watch process %d: %w", client.PID, err)
	}
	go func() {
		select {
		case <-clientExited:
			a.stop()
		case <-a.ctx.Done():
		}
	}()

	opts := engine.Options{Containers: containers, DockerConnects: docker.Local().Exists(), Log: a.log}
	if a.engine, err = engine.Start(opts); err != nil {
		return err
	}
	defer a.engine.Close()
	address := &net.UnixAddr{Net: "unix", Name: "@brood-" + rand.Text()}
	listener, err := net.ListenUnix("unix", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := ready(address.Name); err != nil {
		return err
	}
	return a.serve(listener)
}
