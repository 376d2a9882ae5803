package bpf

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A charge is the memory controller's accounting of a physical page. One of the first two hooks reports charges, as
// c/charge.c explains. The third supplies the age of a shared page that is freed.
var (
	chargeTracepoint = hook{"tracepoint mod_memcg_lruvec_state", broodProgOnCharge}
	chargeFunction   = hook{"function hook __mod_memcg_lruvec_state", broodProgOnChargeCall}
	cacheDeleteHook  = hook{"mm_filemap_delete_from_page_cache", broodProgOnCacheDelete}
)

// ErrNoController means that the kernel makes no charges that could be followed.
var ErrNoController = errors.New("the kernel's memory controller is missing or switched off")

var errNotWanted = errors.New("the charge hook was not asked for")

// chargeHook picks the tracepoint if the kernel has it.
func chargeHook(kernel kernelTypes) (hook, error) {
	if kernel.has("btf_trace_mod_memcg_lruvec_state") {
		return chargeTracepoint, nil
	}
	if kernel.has("__mod_memcg_lruvec_state") {
		return chargeFunction, nil
	}
	return hook{}, ErrNoController
}

// Charges returns the status of the hook that counts copied pages and shared memory. If it has an error, the Source
// sends no Shared and no Freed events, but works otherwise.
func (s *Source) Charges() HookStatus { return s.charges }

// followCharges attaches the charge hook. It must be called before any process is tracked.
func (s *Source) followCharges(h hook) error {
	attached, err := s.objects.attach(h)
	if err != nil {
		return err
	}
	if err := s.checkCharges(); err != nil {
		return errors.Join(err, attached.Close())
	}
	s.links = append(s.links, attached)
	// The kernel refuses this hook before Linux 5.18, where a file in tmpfs has no creation time.
	agesUnknown := s.attach(cacheDeleteHook) != nil
	return errors.Join(s.objects.AgesUnknown.Set(agesUnknown), s.objects.FollowsCharges.Set(true))
}

// checkCharges allocates shared memory, to check that the hook runs. A hook can be attached and yet never run, as
// when the kernel was booted with cgroup_disable=memory.
func (s *Source) checkCharges() error {
	const attempts = 8 // The kernel can skip a run.
	size := attempts * os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	if err != nil {
		return fmt.Errorf("try the charge hook: %w", err)
	}
	defer func() { _ = unix.Munmap(pages) }()
	for i := range attempts {
		pages[i*os.Getpagesize()] = 1
		var counted int64
		if err := s.objects.NewPages.Get(&counted); err != nil || counted != 0 {
			return err
		}
	}
	return ErrNoController
}

// NoteJobStart records when a job begins, on the clock of file timestamps. alone means that no other job is open.
// Then no shared memory that exists now can belong to a job, and [event.Shared.Limit] starts again from zero.
func (s *Source) NoteJobStart(at time.Time, alone bool) error {
	o := &s.objects
	if err := o.NewestStart.Set(at.UnixNano()); err != nil || !alone {
		return err
	}
	return errors.Join(o.Epoch.Set(at.UnixNano()), o.NewPages.Set(int64(0)), o.SentNewPages.Set(int64(0)))
}
