package bpf

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

// A charge is the memory controller's accounting of a physical page. One of the first two hooks reports charges, as
// c/charge.c explains. The others name the files that pages enter and leave.
var (
	chargeTracepoint = hook{"tracepoint mod_memcg_lruvec_state", broodProgOnCharge}
	chargeFunction   = hook{"function hook __mod_memcg_lruvec_state", broodProgOnChargeCall}
	cacheAddHook     = hook{"mm_filemap_add_to_page_cache", broodProgOnCacheAdd}
	cacheDeleteHook  = hook{"mm_filemap_delete_from_page_cache", broodProgOnCacheDelete}
)

// One of these hooks keeps the size of each address space up to date. The second is cheaper, but needs the charges.
var (
	rssHook  = hook{"rss_stat", broodProgOnRssStat}
	lockHook = hook{"mmap_lock_start_locking", broodProgOnMmapLock}
)

// ErrNoController means that the kernel makes no charges that could be followed.
var ErrNoController = errors.New("the kernel's memory controller is missing or switched off")

var (
	errNotWanted   = errors.New("it was not asked for")
	errUnnamedFile = errors.New("this kernel does not show which file a page of tmpfs belongs to")
)

// memoryHooks are the hooks that follow memory on this kernel.
type memoryHooks struct {
	charge, size hook
	// chargeErr is why charges are not followed, and filesErr is why files are not.
	chargeErr, filesErr error
}

func chooseMemoryHooks(kernel kernelTypes, opts Options) memoryHooks {
	h := memoryHooks{size: rssHook}
	switch {
	case opts.WithoutCharges:
		h.chargeErr = errNotWanted
	case kernel.has("btf_trace_mod_memcg_lruvec_state"):
		h.charge = chargeTracepoint
		// Where the lock's tracepoint has this function, each of its runs first builds the path of a cgroup.
		if !kernel.has("trace_mmap_lock_reg") {
			h.size = lockHook
		}
	case kernel.has("__mod_memcg_lruvec_state"):
		h.charge = chargeFunction
	default:
		h.chargeErr = ErrNoController
	}
	if opts.WithoutFiles {
		h.filesErr = errNotWanted
	}
	return h
}

func (h *memoryHooks) programs() []string {
	if h.chargeErr != nil {
		return []string{h.size.program}
	}
	return []string{h.charge.program, h.size.program, cacheAddHook.program, cacheDeleteHook.program}
}

// Charges returns the status of the hook that counts physical pages. If it has an error, the Source sends no File and
// no Freed events, and no running totals of a space. It works otherwise.
func (s *Source) Charges() HookStatus {
	return HookStatus{Name: s.memory.charge.name, Err: s.memory.chargeErr}
}

// FilesErr returns why the Source sends no File events, or nil if it does.
func (s *Source) FilesErr() error { return cmp.Or(s.memory.chargeErr, s.memory.filesErr) }

// followMemory attaches the hooks on memory that work. It must be called before any process is tracked.
func (s *Source) followMemory() error {
	h, o := &s.memory, &s.objects
	if h.chargeErr == nil {
		h.chargeErr = s.followCharges()
	}
	followsLocks := h.chargeErr == nil && h.size == lockHook && s.attach(lockHook) == nil
	if !followsLocks {
		if err := s.attach(rssHook); err != nil {
			return err
		}
	}
	return errors.Join(
		o.FollowsCharges.Set(h.chargeErr == nil), o.NamesFiles.Set(s.FilesErr() == nil), o.FollowsLocks.Set(followsLocks),
	)
}

func (s *Source) followCharges() error {
	h := &s.memory
	before := len(s.links)
	if err := s.attach(h.charge); err != nil {
		return err
	}
	h.filesErr = cmp.Or(h.filesErr, s.attach(cacheAddHook), s.attach(cacheDeleteHook))
	namesFile, err := s.testCharges()
	if err != nil {
		for _, attached := range s.links[before:] {
			err = errors.Join(err, attached.Close())
		}
		s.links = s.links[:before]
		return err
	}
	if !namesFile {
		h.filesErr = cmp.Or(h.filesErr, errUnnamedFile)
	}
	return nil
}

// testCharges adds pages to a file in memory, by a write and by a fault, and frees them again. It returns whether the
// hooks have counted them all for that file. It fails if the charge hook is attached and yet never runs, as when the
// kernel was booted with cgroup_disable=memory.
func (s *Source) testCharges() (namesFile bool, err error) {
	fd, err := unix.MemfdCreate("brood-test", unix.MFD_CLOEXEC)
	if err != nil {
		return false, fmt.Errorf("test the charge hook: %w", err)
	}
	defer unix.Close(fd)
	o := &s.objects
	var stat unix.Stat_t
	var ran bool
	var added, freed int64
	err = cmp.Or(
		unix.Fstat(fd, &stat), o.TestInodeNumber.Set(stat.Ino), fillAndEmpty(fd), o.TestInodeNumber.Set(uint64(0)),
		o.SawSharedCharge.Get(&ran), o.TestAdded.Get(&added), o.TestFreed.Get(&freed),
	)
	if err != nil {
		return false, fmt.Errorf("test the charge hook: %w", err)
	}
	if !ran {
		return false, ErrNoController
	}
	return added >= 2 && freed == added, nil
}

func fillAndEmpty(fd int) error {
	page := os.Getpagesize()
	if _, err := unix.Pwrite(fd, []byte{1}, int64(page)); err != nil {
		return err
	}
	first, err := unix.Mmap(fd, 0, page, unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	first[0] = 1
	return errors.Join(unix.Munmap(first), unix.Ftruncate(fd, 0))
}

// LazilyFreedPages returns how many pages the charge hook has seen any process give back with MADV_FREE.
func (s *Source) LazilyFreedPages() (pages int64, err error) {
	err = s.objects.LazilyFreedPages.Get(&pages)
	return pages, err
}

// KeepFilesSince lets the sweeps forget the files that have not grown since this time. Otherwise the files that
// closed jobs and other processes have left would fill the table.
func (s *Source) KeepFilesSince(at event.Time) error {
	return s.objects.OldestJobStart.Set(uint64(max(int64(at)-s.decoder.bootOffset, 0)))
}
