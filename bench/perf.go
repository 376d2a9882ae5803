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

// sampleHertz is prime, so that the samples do not fall into step with a timer.
const sampleHertz = "4999"

// A recorder is a `perf record` of the kernel stacks in the job's cgroup.
//
// It follows the cgroup and not the processes. Newer kernels close a process's perf events
// before they free its pages at exit, and brood's hooks run for those pages too.
type recorder struct {
	env     *env
	path    string
	cmd     *exec.Cmd
	control io.WriteCloser
	stderr  bytes.Buffer
}

// record returns once perf is taking samples. brood must have loaded its programs by then.
func (e *env) record() (*recorder, error) {
	r := &recorder{env: e, path: cmp.Or(e.profile, e.file("perf.data"))}
	name := filepath.Base(string(e.cgroup))
	// Without a dummy event for the cgroup, perf adds one that records every process of the machine.
	r.cmd = e.command("perf", "record", "--output", r.path, "--all-cpus",
		"--event", "dummy,cpu-clock", "--cgroup", name+","+name, "--freq", sampleHertz, "-g", "--kernel-callchains",
		"--synth=no", "--no-buildid", "--no-buildid-cache",
		// perf starts this command when it is ready, and ends with it.
		"--", "sh", "-c", "echo && exec cat")
	r.cmd.Stderr = &r.stderr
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
		return fmt.Errorf("perf record: %w\n%s", err, &r.stderr)
	}
	return nil
}

// finish stops the recording and reads it.
func (r *recorder) finish() (profile, error) {
	if err := r.stop(); err != nil {
		return profile{}, err
	}
	stacks, _, err := r.env.timed("perf", "script", "--input", r.path, "--fields", "cpu,ip,sym")
	if err != nil {
		return profile{}, err
	}
	return parseProfile(stacks)
}
