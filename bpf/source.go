package bpf

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/cilium/ebpf/ringbuf"

	"github.com/brood/brood/internal/track/event"
)

// StepBytes is how far a process's memory can move before an event tells of it.
const StepBytes = 512 << 10

// Options configures a Source. The zero value tracks only chosen trees.
type Options struct {
	// Host tracks every process in the PID namespace of brood's /proc.
	Host bool
	// NamespacesBelowProc is how much deeper brood's PID namespace is than that of its /proc.
	NamespacesBelowProc uint32
	// RingBytes is the size of the ring, a power of two of at least one page.
	// The default grows with the number of CPUs.
	RingBytes uint32
	// MaxLive bounds the processes that are tracked at one time.
	MaxLive uint32
	// WithoutCharges acts as on a kernel that has no charge hook.
	WithoutCharges bool
	// Connects asks for an event when a tracked process connects to Docker, if the kernel allows it.
	Connects bool
	// Docker calls [Source.FollowDocker] before any process is tracked, and makes Open fail with it.
	Docker bool
}

// Source is the loaded and attached programs. Only Wake may be called
// concurrently with another method.
type Source struct {
	objects objects
	links   []io.Closer
	ring    *ringbuf.Reader
	record  ringbuf.Record
	decoder decoder
	losses  lossCounters
	charges HookStatus
	traffic traffic
	// round numbers the calls of Census.
	round uint32
	// idle says that the last wait passed without an event, and no sweep is due.
	idle bool
	// grown is the kernel's count of growth before the last drain, and headroom
	// how much more ends a wait. Both are pages.
	grown, headroom uint64
	// unswept says that an event has come since the last sweep.
	unswept bool
	swept   time.Time

	shares   shares
	backlogs backlogs
}

// Open loads the programs and attaches them. The errors that a user can act on
// wrap ErrNoPrivilege, ErrNoBTF or ErrOldKernel.
func Open(opts Options) (*Source, error) {
	s := &Source{headroom: noLimit, shares: shares{begun: opts.Host}}
	if err := s.open(opts); err != nil {
		return nil, errors.Join(explain(err), s.Close())
	}
	return s, nil
}

func (s *Source) open(opts Options) error {
	types, err := s.objects.open(opts)
	if err != nil {
		return err
	}
	kernel, err := types.Kernel()
	if err != nil {
		return fmt.Errorf("read the kernel's types: %w", err)
	}
	charge, refusal := chargeHook(kernel)
	if opts.WithoutCharges {
		refusal = errNotWanted
	}

	programs := []string{broodProgCalibrate, broodProgSweep}
	for _, h := range tracepoints {
		programs = append(programs, h.program)
	}
	for _, b := range backups {
		programs = append(programs, b.program)
	}
	if refusal == nil {
		programs = append(programs, charge.program, uncacheHook.program)
	}
	if opts.Host {
		programs = append(programs, taskIterator.program, broodProgEnrol)
	}
	if opts.Connects {
		programs = append(programs, connectHook.program)
	}
	if s.traffic.hook = trafficHook(kernel); opts.Docker {
		programs = append(programs, s.traffic.hook.program)
	}
	if err := s.objects.load(types, programs...); err != nil {
		return err
	}
	if err := s.calibrate(); err != nil {
		return err
	}
	if s.ring, err = ringbuf.NewReader(s.objects.maps[broodMapRing]); err != nil {
		return fmt.Errorf("map the ring: %w", err)
	}

	if opts.Docker {
		if err := s.FollowDocker(); err != nil {
			return err
		}
	}
	if opts.Connects {
		_ = s.attach(connectHook) // Without it, only Docker's own clients are known, by their names.
	}
	if refusal == nil {
		refusal = s.followCharges(charge)
	}
	s.charges, s.swept = HookStatus{charge.name, refusal}, time.Now()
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
	return s.objects.BootOffset.Get(&s.decoder.bootOffset)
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
	errs := []error{s.IgnoreDocker()}
	// The kernel waits for a grace period of RCU if a tracepoint's first program leaves before its second.
	for _, attached := range slices.Backward(s.links) {
		errs = append(errs, attached.Close())
	}
	if s.ring != nil {
		errs = append(errs, s.ring.Close())
	}
	return errors.Join(append(errs, s.objects.close())...)
}

// Expect tracks the next process that the thread creates, and all below it.
// A thread of 0 cancels the request.
func (s *Source) Expect(thread int) error {
	return s.objects.Launcher.Set(uint32(thread))
}

// Wake makes the current or the next Collect stop waiting.
func (s *Source) Wake() error { return s.ring.Flush() }

// WakeOnGrowth makes Collect stop waiting once the tracked processes have grown
// by so many bytes since the last events that it sent. It holds until the next call.
func (s *Source) WakeOnGrowth(bytes uint64) { s.headroom = min(bytes/s.decoder.pageSize, noLimit) }

const noLimit = 1 << 62

// Collect sends sink every event from before the call, and maybe later ones. It
// first waits for a large batch, but delays no event by more than wait.
func (s *Source) Collect(sink event.Sink, wait time.Duration) error {
	// The counters are read before the ring and reported after it, so that the
	// sink already knows the processes that lost events.
	losses, err := s.losses.take(&s.objects, &s.decoder)
	if err != nil {
		return err
	}
	if len(losses) > 0 {
		wait = 0
	}
	if err := s.drain(sink, wait); err != nil {
		return err
	}
	_ = s.objects.addSpares() // If there is no room now, there may be at the next call.
	for _, loss := range losses {
		sink.Loss(loss)
	}
	return nil
}

func (s *Source) drain(sink event.Sink, wait time.Duration) error {
	if err := s.setWakeup(wait); err != nil {
		return err
	}
	s.idle = wait > 0 && !s.unswept
	if err := s.readRing(sink); err != nil {
		return err
	}
	return s.lowerBacklogs()
}

func (s *Source) readRing(sink event.Sink) error {
	// One ring's worth covers all that was there, however fast more arrives.
	for budget := s.ring.BufferSize(); budget > 0; budget -= len(s.record.RawSample) {
		if err := s.ring.ReadInto(&s.record); err != nil {
			if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, ringbuf.ErrFlushed) {
				return nil
			}
			return fmt.Errorf("read the ring: %w", err)
		}
		s.idle, s.unswept = false, true
		if err := s.decoder.decode(s.record.RawSample, sink); err != nil {
			return err
		}
		if s.record.Remaining == 0 {
			return nil
		}
	}
	return nil
}

// idleWait bounds a wait for the first event, because a lost event does not
// wake the reader.
const idleWait = 20 * time.Second

// setWakeup sets what ends the next wait. A busy reader is woken by its timer,
// by an eighth of the ring, or by growth. An idle one costs nothing: the first record wakes it.
func (s *Source) setWakeup(wait time.Duration) error {
	backlog := s.ring.BufferSize() / 8
	if s.idle {
		backlog = 0
	}
	// All growth up to the new count is in the ring, and so is read by this drain.
	limit := s.grown + s.headroom
	err := errors.Join(s.objects.WakeBytes.Set(uint64(backlog)), s.objects.WakeGrown.Set(limit), s.objects.Grown.Get(&s.grown))
	if s.grown >= limit {
		wait = 0
	}
	if s.idle && wait > 0 && s.ring.AvailableBytes() == 0 {
		wait = max(wait, idleWait)
	}
	s.ring.SetDeadline(time.Now().Add(wait))
	return err
}
