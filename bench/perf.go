package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
)

// sampleHertz is prime, so that it keeps step with no timer.
const sampleHertz = "4999"

// A recorder is a `perf record` of the kernel stacks of the lab's cgroup.
//
// Events that follow a process would not do: newer kernels close them before
// they free an ending process's pages, and the hooks run for those too.
type recorder struct {
	lab        *lab
	path       string
	cmd        *exec.Cmd
	control    io.WriteCloser
	complaints bytes.Buffer
}

// record returns once perf is taking samples. brood must have loaded its programs by then.
func (l *lab) record() (*recorder, error) {
	r := &recorder{lab: l, path: cmp.Or(l.profile, l.file("perf.data"))}
	name := filepath.Base(string(l.cgroup))
	// Without a dummy event of the cgroup's, perf adds one that notes every process of the machine.
	r.cmd = l.command("perf", "record", "--output", r.path, "--all-cpus",
		"--event", "dummy,cpu-clock", "--cgroup", name+","+name, "--freq", sampleHertz, "-g", "--kernel-callchains",
		"--synth=no", "--no-buildid", "--no-buildid-cache",
		// perf starts this command when it is ready, and ends with it.
		"--", "sh", "-c", "echo && exec cat")
	r.cmd.Stderr = &r.complaints
	control, started, err := startPiped(r.cmd)
	if err != nil {
		return nil, err
	}
	r.control = control
	if err := started(); err != nil {
		return nil, errors.Join(err, r.stop())
	}
	return r, nil
}

func (r *recorder) stop() error {
	if err := errors.Join(r.control.Close(), r.cmd.Wait()); err != nil {
		return fmt.Errorf("perf record: %w\n%s", err, &r.complaints)
	}
	return nil
}

// finish stops the recording and reads it.
func (r *recorder) finish() (profile, error) {
	if err := r.stop(); err != nil {
		return profile{}, err
	}
	stacks, _, err := r.lab.timed("perf", "script", "--input", r.path, "--fields", "cpu,ip,sym")
	if err != nil {
		return profile{}, err
	}
	return parseProfile(stacks)
}
