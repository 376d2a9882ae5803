package bpf

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/cilium/ebpf/ringbuf"
)

// StepBytes is how much a process's memory can change before an event reports it.
const StepBytes = 512 << 10

// Options configures a Source. The zero value tracks only chosen trees.
type Options struct {
	// Host tracks every process in the PID namespace of brood's /proc.
	Host bool
	// NamespacesBelowProc is how much deeper brood's PID namespace is than that of its /proc.
	NamespacesBelowProc uint32
	// RingBytes is the size of the ring buffer: a power of two, and at least one page. The default grows with the
	// number of CPUs.
	RingBytes uint32
	// MaxLive bounds the processes that are tracked at one time.
	MaxLive uint32
	// MaxFiles bounds the files in memory that are followed at one time.
	MaxFiles uint32
	// WithoutCharges and WithoutFiles let tests imitate a kernel that has no charge hook, or cannot name a page's file.
	WithoutCharges, WithoutFiles bool
	// Docker allows [Source.FollowDocker] without Host, and loads its program with the others, which is cheaper.
	Docker bool
	// Connects loads the programs for [Source.WatchSockets] and [Source.WatchPorts] with the others.
	Connects bool
}

// Source is the loaded and attached programs. Only Wake may be called concurrently with another method.
type Source struct {
	objects    objects
	links      []io.Closer
	ring       *ringbuf.Reader
	waiter     ringWaiter
	record     ringbuf.Record
	decoder    decoder
	losses     lossCounters
	memory     memoryHooks
	docker     dockerHooks
	refusals   refusalHooks
	shares     shareAllocator
	backlogs   backlogs
	scanRound  uint32
	keepsWaits bool

	// idle says that the last wait passed without an event, and no sweep is due.
	idle bool
	// grownPages is the programs' count of growth, as it was before the last drain.
	grownPages uint64
	// headroomPages is how much more growth ends a wait.
	headroomPages uint64
	// sweptEvents is the count of events at lastSweep.
	sweptEvents            uint64
	lastSweep, lastCollect time.Time
}

// Open loads the programs and attaches them. The errors that a user can act on
// wrap ErrNoPrivilege, ErrNoBTF or ErrOldKernel.
func Open(opts Options) (*Source, error) {
	s := &Source{headroomPages: noLimit, shares: shareAllocator{zeroTaken: opts.Host}}
	if err := s.open(opts); err != nil {
		return nil, errors.Join(explain(err), s.Close())
	}
	return s, nil
}

func (s *Source) open(opts Options) error {
	kernel, err := s.objects.open(opts)
	if err != nil {
		return err
	}
	s.memory = chooseMemoryHooks(kernel, opts)
	s.docker = chooseDockerHooks(kernel)

	programs := append(s.memory.programs(), broodProgCalibrate, broodProgSweep, broodProgSampleCpu)
	s.refusals = chooseRefusalHooks(kernel)
	for _, h := range slices.Concat(tracepoints[:], s.refusals.hooks) {
		programs = append(programs, h.program)
	}
	for _, b := range backups {
		programs = append(programs, b.program)
	}
	if opts.Host {
		programs = append(programs, taskIterator.program, broodProgAssignJob)
	}
	s.objects.load(kernel, programs, s.docker.programs(opts)...)
	kernel.close()
	defer s.objects.forgetCode()
	if err := s.calibrate(); err != nil {
		return err
	}
	s.ring, err = ringbuf.NewReader(s.objects.maps[broodMapRing])
	if err != nil {
		return fmt.Errorf("map the ring: %w", err)
	}
	s.ring.SetDeadline(time.Now())
	if err := s.waiter.open(s.objects.maps[broodMapRing]); err != nil {
		return fmt.Errorf("poll the ring: %w", err)
	}

	if err := s.followMemory(); err != nil {
		return err
	}
	s.lastSweep = time.Now()
	for _, h := range tracepoints {
		if err := s.attach(h); err != nil {
			return err
		}
	}
	s.attachBackups()
	return nil
}

func (s *Source) calibrate() error {
	if err := s.objects.run(broodProgCalibrate); err != nil {
		return err
	}
	s.decoder.pageSize = uint64(os.Getpagesize())
	return errors.Join(s.objects.BootOffset.Get(&s.decoder.bootOffset), s.objects.KeepsWaits.Get(&s.keepsWaits))
}

func (s *Source) attach(h hook) error {
	attached, err := s.objects.attach(h)
	if err == nil {
		s.links = append(s.links, attached)
	}
	return err
}

// Close detaches the programs and frees what they hold.
func (s *Source) Close() error {
	errs := []error{s.IgnoreDocker(), s.IgnoreRefusals()}
	// Detach in reverse order. If the first of a tracepoint's two programs goes first, the kernel waits for an RCU
	// grace period.
	for _, attached := range slices.Backward(s.links) {
		errs = append(errs, attached.Close())
	}
	if s.ring != nil {
		errs = append(errs, s.ring.Close())
	}
	return errors.Join(append(errs, s.waiter.close(), s.objects.close())...)
}

// Expect tracks the next process that the thread creates, and all its descendants. A thread of 0 cancels that.
func (s *Source) Expect(thread int) error {
	return s.objects.Launcher.Set(uint32(thread))
}
