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

// RunPrivate serves one process, which may launch one job at a time, until it
// says so or ends. It follows nothing else, unless the job is to have its containers, and
// makes no file: its socket is abstract, and ready is told the name.
func RunPrivate(ctx context.Context, client procfs.Member, containers bool, ready func(socket string) error) error {
	a, err := newAgent(ctx, store.Diskless(), jobLimits{1, 1}, zerolog.Nop())
	if err != nil {
		return err
	}
	defer a.stop()
	a.client = client.PID
	var gone <-chan struct{}
	stat, _, err := process.Inspect(client)
	if err == nil {
		gone, err = process.IDIn(stat).WatchExit(a.ctx)
	}
	if err != nil {
		return fmt.Errorf("watch process %d: %w", client.PID, err)
	}
	go func() {
		select {
		case <-gone:
			a.stop()
		case <-a.ctx.Done():
		}
	}()

	if a.engine, err = engine.Start(engine.Options{Containers: containers, DockerConnects: docker.Local().Exists(), Log: a.log}); err != nil {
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
