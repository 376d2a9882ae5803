package process

import (
	"os"
	"runtime"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAThreadsStatusCountsItsSleeps(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	read := func() ThreadStatus {
		status, err := ReadPID(os.Getpid(), func(d Dir) (ThreadStatus, error) { return d.ThreadStatus(unix.Gettid()) })
		if err != nil {
			t.Fatal(err)
		}
		return status
	}
	before := read()
	for range 10 {
		_ = unix.Nanosleep(&unix.Timespec{Nsec: 1e6}, nil) // A signal may cut one short.
	}
	if after := read(); !after.IsRunnable || after.Sleeps <= before.Sleeps {
		t.Errorf("the status was %+v, and is %+v", before, after)
	}
}

func TestThreadsThatEndMeanwhileAreLeftOut(t *testing.T) {
	done := make(chan bool)
	defer func() { <-done }()
	go func() {
		defer close(done)
		for range 500 {
			var thread sync.WaitGroup
			thread.Go(runtime.LockOSThread) // So the thread ends with the goroutine.
			thread.Wait()
		}
	}()
	for {
		if threads, err := ReadPID(os.Getpid(), Dir.ThreadStatuses); err != nil || len(threads) == 0 {
			t.Fatalf("%d threads, %v", len(threads), err)
		}
		select {
		case <-done:
			return
		default:
		}
	}
}
