package bpf

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cilium/ebpf/btf"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

// The two ways to see the memory controller's charges, and the hook that tells
// the age of a shared page that is freed.
var (
	chargeTracepoint = hook{"tracepoint mod_memcg_lruvec_state", broodProgOnCharge}
	chargeFunction   = hook{"function hook __mod_memcg_lruvec_state", broodProgOnChargeCall}
	uncacheHook      = hook{"mm_filemap_delete_from_page_cache", broodProgOnUncache}
)

// ErrNoController is a reason why charges cannot be followed.
var ErrNoController = errors.New("the kernel's memory controller is missing or switched off")

var errNotWanted = errors.New("the charge hook was not asked for")

// chargeHook picks the tracepoint if the kernel has it.
func chargeHook(kernel *btf.Spec) (hook, error) {
	if _, err := kernel.AnyTypeByName("btf_trace_mod_memcg_lruvec_state"); err == nil {
		return chargeTracepoint, nil
	}
	if _, err := kernel.AnyTypeByName("__mod_memcg_lruvec_state"); err == nil {
		return chargeFunction, nil
	}
	return hook{}, ErrNoController
}

// Charges names the hook through which copied pages and shared memory are
// counted. If there is none, the error says why, and all else works without it.
func (s *Source) Charges() HookStatus { return s.charges }

// followCharges must come before any process is tracked.
func (s *Source) followCharges(h hook) error {
	attached, err := s.objects.attach(h)
	if err != nil {
		return err
	}
	if err := s.checkCharges(); err != nil {
		return errors.Join(err, attached.Close())
	}
	s.links = append(s.links, attached)
	// Before Linux 5.18 a file in tmpfs has no time of birth.
	agesUnknown := s.attach(uncacheHook) != nil
	return errors.Join(s.objects.AgesUnknown.Set(agesUnknown), s.objects.FollowsCharges.Set(true))
}

// checkCharges makes a page of shared memory, to see that the hook runs. It can
// be attached and never run, as when the kernel was booted with cgroup_disable=memory.
func (s *Source) checkCharges() error {
	const attempts = 8 // A run can be skipped.
	pages, err := unix.Mmap(-1, 0, attempts*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	if err != nil {
		return fmt.Errorf("try the charge hook: %w", err)
	}
	defer func() { _ = unix.Munmap(pages) }()
	for i := range attempts {
		pages[i*os.Getpagesize()] = 1
		var young int64
		if err := s.objects.Young.Get(&young); err != nil || young != 0 {
			return err
		}
	}
	return ErrNoController
}

// NoteJobStart says when a job begins, by the clock that stamps files. If no other is open, none
// of the shared memory that exists now can be a job's, which tightens the Limit of [event.Shared].
func (s *Source) NoteJobStart(at time.Time, alone bool) error {
	err := s.objects.NewestStart.Set(at.UnixNano())
	if alone && err == nil {
		err = errors.Join(s.objects.Epoch.Set(at.UnixNano()), s.objects.Young.Set(int64(0)), s.objects.SentYoung.Set(int64(0)))
	}
	return err
}

// SweepIfDue sweeps more often for more members of jobs. A sweep costs the same for
// any number, and finds a little for each. An idle source does not sweep.
func (s *Source) SweepIfDue(sink event.Sink, members int) error {
	pause := min(max(64*time.Second/time.Duration(members+1), time.Second), 8*time.Second)
	if !s.unswept || time.Since(s.swept) < pause {
		return nil
	}
	return s.Sweep(sink)
}

// Sweep sends sink the changes of memory that were too small to be told so far.
func (s *Source) Sweep(sink event.Sink) error {
	if err := s.objects.run(broodProgSweep); err != nil {
		return err
	}
	s.swept, s.unswept = time.Now(), false
	return s.drain(sink, 0)
}
