package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/child"
	"github.com/brood/brood/procfs"
)

// Under --sudo, sudo runs `brood agent private`. That starts the collector in a new session, prints the collector's
// socket, and exits. So sudo is gone before the command starts, and neither sudo nor the collector shares a
// terminal, a signal or a descriptor with the command.

const (
	// sudoTimeout bounds a sudo that cannot prompt for a password.
	sudoTimeout = 30 * time.Second
	quitTimeout = 3 * time.Second
)

// private is the collector that runs in an agent started for this job alone.
type private struct{ remote }

func openSudo(ctx context.Context, containers bool, log zerolog.Logger) (collector, error) {
	socket, err := startCollector(ctx, containers)
	if err != nil {
		return nil, fmt.Errorf("start the private agent through sudo: %w", err)
	}
	client, err := agentapi.Dial(ctx, socket)
	if err != nil {
		return nil, fmt.Errorf("reach the private agent that sudo started: %w", err)
	}
	return &private{remote{client: client, log: log}}, nil
}

func startCollector(ctx context.Context, containers bool) (socket string, err error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	self, err := procfs.Default().Stat(os.Getpid())
	if err != nil {
		return "", err
	}
	argv := []string{"--", program, "agent", "private", fmt.Sprintf("%d:%d", self.PID, self.StartTicks)}
	if containers {
		argv = append(argv, "--containers")
	}
	defer inheritOrphans()()

	// The first attempt has no terminal, because sudo would consume the user's input while it runs.
	quietCtx, cancel := context.WithTimeout(ctx, sudoTimeout)
	defer cancel()
	quiet := exec.CommandContext(quietCtx, "sudo", append([]string{"-n"}, argv...)...)
	quiet.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	socket, err = runSudo(quiet)
	if errors.Is(err, errSudoRefused) && ownsTerminal() {
		socket, err = runSudo(exec.CommandContext(ctx, "sudo", argv...))
	}
	if errors.Is(err, errSudoRefused) {
		err = fmt.Errorf("%w; allow `%s agent private *` in sudoers with NOPASSWD, "+
			"or start the agent and drop --sudo", err, program)
	}
	return socket, err
}

var errSudoRefused = errors.New("sudo failed")

func runSudo(sudo *exec.Cmd) (socket string, err error) {
	var stderr bytes.Buffer
	sudo.Stderr = &stderr
	sudo.WaitDelay = time.Second
	output, err := sudo.Output()
	for line := range strings.Lines(string(output)) { // PAM modules may print lines too.
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "@brood-") {
			return line, nil
		}
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("sudo was not found on $PATH; install it, or start the agent and drop --sudo")
	}
	message := strings.TrimSpace(stderr.String())
	if _, ours, found := strings.Cut("\n"+message, "\nbrood: "); found {
		return "", errors.New(ours)
	}
	if message == "" {
		message = cmp.Or(err, errors.New("it ran no private agent")).Error()
	}
	return "", fmt.Errorf("%w: %s", errSudoRefused, strings.ReplaceAll(message, "\n", "; "))
}

// ownsTerminal reports whether the user would see a password prompt, and could answer it.
func ownsTerminal() bool {
	foreground, err := unix.IoctlGetUint32(unix.Stderr, unix.TIOCGPGRP)
	return err == nil && int(foreground) == unix.Getpgrp()
}

// inheritOrphans makes the collector brood's child, so that brood can wait for it and leave no zombie.
func inheritOrphans() (restore func()) {
	before := child.IsSubreaper()
	_ = child.SetSubreaper(true) // If this fails, init collects the collector.
	return func() { _ = child.SetSubreaper(before) }
}

// Close stops the collector. If the collector does not respond, it exits by itself when brood does.
func (p *private) Close() error {
	if errors.Is(p.lost, agentapi.ErrUnresponsive) {
		return nil
	}
	quitErr := p.client.Quit(context.Background())
	for deadline := time.Now().Add(quitTimeout); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if pid, err := unix.Wait4(p.client.Status.PID, nil, unix.WNOHANG, nil); pid != 0 || err != nil {
			return quitErr
		}
	}
	return errors.Join(quitErr, errors.New("the private agent has not ended"))
}
