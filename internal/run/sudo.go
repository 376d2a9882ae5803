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

// sudo runs `brood agent private`, which leaves the collector in a session of
// its own, prints its socket and exits. So sudo is gone before the command
// starts, and neither it nor the collector shares a terminal, a signal or a
// descriptor with the command.

const (
	// sudoPatience bounds a sudo that cannot be waiting for a person.
	sudoPatience = 30 * time.Second
	quitPatience = 3 * time.Second
)

// private is the collector in an agent of this job's own.
type private struct{ remote }

func openSudo(ctx context.Context, containers bool, log zerolog.Logger) (collector, error) {
	socket, err := startCollector(ctx, containers)
	if err != nil {
		return nil, fmt.Errorf("start the collector through sudo: %w", err)
	}
	client, err := agentapi.Dial(ctx, socket)
	if err != nil {
		return nil, fmt.Errorf("reach the collector that sudo started: %w", err)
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

	// First without the terminal, which sudo would otherwise read while it runs.
	patient, cancel := context.WithTimeout(ctx, sudoPatience)
	defer cancel()
	quiet := exec.CommandContext(patient, "sudo", append([]string{"-n"}, argv...)...)
	quiet.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	socket, err = runSudo(quiet)
	if errors.Is(err, errSudoRefused) && ownsTerminal() {
		socket, err = runSudo(exec.CommandContext(ctx, "sudo", argv...))
	}
	if errors.Is(err, errSudoRefused) {
		err = fmt.Errorf("%w; allow `%s agent private *` in sudoers with NOPASSWD, or start the agent and drop --sudo", err, program)
	}
	return socket, err
}

var errSudoRefused = errors.New("sudo failed")

func runSudo(sudo *exec.Cmd) (socket string, err error) {
	var complaint bytes.Buffer
	sudo.Stderr, sudo.WaitDelay = &complaint, time.Second
	output, err := sudo.Output()
	for line := range strings.Lines(string(output)) { // PAM may have its say too
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "@brood-") {
			return line, nil
		}
	}
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("sudo was not found on $PATH; install it, or start the agent and drop --sudo")
	}
	said := strings.TrimSpace(complaint.String())
	if _, ours, found := strings.Cut("\n"+said, "\nbrood: "); found {
		return "", errors.New(ours)
	}
	if said == "" {
		said = cmp.Or(err, errors.New("it ran no collector")).Error()
	}
	return "", fmt.Errorf("%w: %s", errSudoRefused, strings.ReplaceAll(said, "\n", "; "))
}

// ownsTerminal reports whether a person would see a prompt, and could answer it.
func ownsTerminal() bool {
	foreground, err := unix.IoctlGetUint32(unix.Stderr, unix.TIOCGPGRP)
	return err == nil && int(foreground) == unix.Getpgrp()
}

// inheritOrphans makes the collector brood's child, so that brood can see it
// end and leave no zombie.
func inheritOrphans() (restore func()) {
	before := child.IsSubreaper()
	_ = child.SetSubreaper(true) // failing that, init collects it
	return func() { _ = child.SetSubreaper(before) }
}

// Close ends the collector. One that cannot be told ends when brood does.
func (p *private) Close() error {
	if errors.Is(p.lost, agentapi.ErrSilent) {
		return nil
	}
	quitErr := p.client.Quit(context.Background())
	for deadline := time.Now().Add(quitPatience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if pid, err := unix.Wait4(p.client.Status.PID, nil, unix.WNOHANG, nil); pid != 0 || err != nil {
			return quitErr
		}
	}
	return errors.Join(quitErr, errors.New("the collector has not ended"))
}
