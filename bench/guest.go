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

func insideGuest() bool {
	_, err := os.Stat(guest.RunScript)
	return err == nil
}

// askGuest boots a guest in which a copy of this program runs b.
func (l *lab) askGuest(b benchmark) (rounds [][]figure, err error) {
	// The guest gets this brood. It has no use for the tests' scenario program.
	if err := errors.Join(os.Setenv("BROOD_BINARY", l.binary), os.Setenv("BROOD_SCENARIO", "/bin/true")); err != nil {
		return nil, err
	}
	var result guest.Result
	err = l.asTest(func(t testing.TB) {
		root, bin := guest.NewRoot(t), filepath.Dir(guest.Brood)
		root.AddPrograms("forkstat")
		for _, program := range []string{"bench", "loops"} {
			root.Add(filepath.Join(bin, program), filepath.Join(l.bin, program))
		}
		machine := guest.Machine{Kernel: l.kernel, CPUs: 2, OneThread: b.oneThread, Root: root, Timeout: roundLimit}
		result = machine.Run(t, fmt.Sprintf("bench -run '^%s$' -n %d", b.name, b.rounds))
	})
	if err != nil {
		return nil, err
	}
	if result.Status != 0 || json.Unmarshal([]byte(result.Output), &rounds) != nil {
		return nil, fmt.Errorf("the guest ended with status %d:\n%s", result.Status, result.Output)
	}
	return rounds, nil
}

// answerHost is the guest's side of askGuest.
func (l *lab) answerHost(b benchmark) error {
	rounds, err := l.repeat(b)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(rounds)
}

// asTest lends f as much of a test as package guest uses, and returns its failure.
func (l *lab) asTest(f func(testing.TB)) error {
	t, done := &standIn{lab: l}, make(chan struct{})
	go func() {
		defer close(done)
		f(t)
	}()
	<-done
	return t.failure
}

type standIn struct {
	testing.TB
	lab     *lab
	failure error
}

func (*standIn) Helper()                             {}
func (t *standIn) Context() context.Context          { return t.lab.ctx }
func (t *standIn) Skipf(format string, args ...any)  { t.Fatalf(format, args...) }
func (t *standIn) Skip(args ...any)                  { t.Fatal(args...) }
func (t *standIn) Fatalf(format string, args ...any) { t.Fatal(fmt.Sprintf(format, args...)) }

func (t *standIn) Fatal(args ...any) {
	t.failure = errors.New(fmt.Sprint(args...))
	runtime.Goexit()
}

func (t *standIn) TempDir() string {
	dir, err := os.MkdirTemp(t.lab.scratch, "guest")
	if err != nil {
		t.Fatal(err)
	}
	return dir
}
