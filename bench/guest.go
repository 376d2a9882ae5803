package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/brood/brood/internal/testkit/guest"
)

// repeatInGuest boots a QEMU guest, in which a copy of this program runs the rounds of b.
func (e *env) repeatInGuest(b benchmark) (rounds [][]figure, err error) {
	// Package guest copies these two programs into the guest, and would otherwise build them.
	scenario := filepath.Join(e.bin, "scenario")
	if err := errors.Join(os.Setenv("BROOD_BINARY", e.binary), os.Setenv("BROOD_SCENARIO", scenario)); err != nil {
		return nil, err
	}
	var result guest.Result
	err = e.asTest(func(t testing.TB) {
		root := guest.NewRoot(t)
		root.AddPrograms(b.programs...)
		for _, program := range []string{"bench", "loops"} {
			root.Add(filepath.Join(filepath.Dir(guest.Brood), program), filepath.Join(e.bin, program))
		}
		machine := guest.Machine{Kernel: e.kernel, CPUs: 2, OneThread: b.oneThread, Root: root, Timeout: roundTimeout}
		result = machine.Run(t, fmt.Sprintf("bench -run '^%s$' -n %d -shrink %d", b.name, b.rounds, e.shrink))
	})
	if err != nil {
		return nil, err
	}
	if result.Status != 0 || json.Unmarshal([]byte(result.Output), &rounds) != nil {
		return nil, fmt.Errorf("the guest ended with status %d:\n%s", result.Status, result.Output)
	}
	return rounds, nil
}

const guestCgroups = "/sys/fs/cgroup"

// enableMemoryController runs in the guest, and gives the controller to its new cgroups.
func enableMemoryController() error {
	return os.WriteFile(guestCgroups+"/cgroup.subtree_control", []byte("+memory"), 0)
}

// printRounds runs in the guest, and writes the JSON that repeatInGuest reads.
func (e *env) printRounds(b benchmark) error {
	rounds, err := e.repeat(b)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(rounds)
}

// asTest calls f, which needs a testing.TB, and returns its failure as an error. f gets a
// goroutine of its own, because Fatal ends the goroutine that calls it.
func (e *env) asTest(f func(testing.TB)) error {
	t := &fakeTB{env: e}
	done := make(chan struct{})
	go func() {
		defer close(done)
		f(t)
	}()
	<-done
	return t.failure
}

// fakeTB implements only the methods that package guest calls.
type fakeTB struct {
	testing.TB
	env     *env
	failure error
}

func (*fakeTB) Helper()                             {}
func (*fakeTB) Logf(string, ...any)                 {}
func (t *fakeTB) Context() context.Context          { return t.env.ctx }
func (t *fakeTB) Skipf(format string, args ...any)  { t.Fatalf(format, args...) }
func (t *fakeTB) Skip(args ...any)                  { t.Fatal(args...) }
func (t *fakeTB) Fatalf(format string, args ...any) { t.Fatal(fmt.Sprintf(format, args...)) }

func (t *fakeTB) Fatal(args ...any) {
	t.failure = errors.New(fmt.Sprint(args...))
	runtime.Goexit()
}

func (t *fakeTB) TempDir() string {
	dir, err := os.MkdirTemp(t.env.scratch, "guest")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
