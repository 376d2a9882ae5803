package bpf

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/brood/brood/internal/track/event"
)

// Collect sends sink every event from before the call, and maybe later ones. It first waits for a large batch of
// events, but delays none by more than wait.
func (s *Source) Collect(sink event.Sink, wait time.Duration) error {
	s.lastCollect = time.Now()
	// Losses are read before the ring and reported after it, so that the sink has seen the processes that they name.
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

// Await is a cheaper Collect for a caller that has other work at set times. It never waits for longer than wait, and
// reports no losses. With wakeOnAny, the first event ends the wait.
func (s *Source) Await(sink event.Sink, wait time.Duration, wakeOnAny bool) error {
	s.idle = false
	if err := s.waitForEvents(wait, wakeOnAny); err != nil {
		return err
	}
	return s.readRing(sink)
}

// IsCollectDue reports whether a caller of Await should call Collect, if it wants to do so at this interval while
// events come.
func (s *Source) IsCollectDue(interval time.Duration) bool {
	if !s.needsSweep() {
		interval = idleWait
	}
	return time.Since(s.lastCollect) >= interval
}

// Events counts those that have been sent, without the readings of CPU time.
func (s *Source) Events() uint64 { return s.decoder.events }

func (s *Source) needsSweep() bool { return s.decoder.events != s.sweptEvents }

// Wake makes the current or the next Collect stop waiting.
func (s *Source) Wake() error { return s.waiter.interrupt() }

// noLimit is a number of pages that is never reached, and that can be added to without overflow.
const noLimit = 1 << 62

// WakeOnGrowth makes Collect stop waiting once the tracked processes have grown by this many bytes since the last
// events that it sent. The setting lasts until the next call.
func (s *Source) WakeOnGrowth(bytes uint64) { s.headroomPages = min(bytes/s.decoder.pageSize, noLimit) }

// Sweep sends sink the changes of memory that have been too small to cause an event.
func (s *Source) Sweep(sink event.Sink) error {
	if err := s.objects.run(broodProgSweep); err != nil {
		return err
	}
	s.lastSweep = time.Now()
	s.sweptEvents = s.decoder.events
	return s.drain(sink, 0)
}

// SweepIfDue sweeps every 1 to 8 seconds, unless nothing has happened. It sweeps more often the more members the
// jobs have, since each can hide a small change, and a sweep costs about the same for any number.
func (s *Source) SweepIfDue(sink event.Sink, members int) error {
	interval := min(max(64*time.Second/time.Duration(members+1), time.Second), 8*time.Second)
	if !s.needsSweep() || time.Since(s.lastSweep) < interval {
		return nil
	}
	return s.Sweep(sink)
}

func (s *Source) drain(sink event.Sink, wait time.Duration) error {
	if s.idle && wait > 0 {
		wait = max(wait, idleWait)
	}
	if err := s.waitForEvents(wait, s.idle); err != nil {
		return err
	}
	s.idle = wait > 0 && !s.needsSweep()
	return s.readRing(sink)
}

func (s *Source) readRing(sink event.Sink) error {
	if s.ring.AvailableBytes() == 0 {
		return nil
	}
	if err := s.readRecords(sink); err != nil {
		return err
	}
	return s.lowerBacklogs()
}

func (s *Source) readRecords(sink event.Sink) error {
	// Stop after one ring's worth. That includes all that was there at the start, however fast more arrives.
	for budget := s.ring.BufferSize(); budget > 0; budget -= len(s.record.RawSample) {
		if err := s.ring.ReadInto(&s.record); err != nil {
			if errors.Is(err, os.ErrDeadlineExceeded) {
				return nil
			}
			return fmt.Errorf("read the ring: %w", err)
		}
		s.idle = false
		if err := s.decoder.decode(s.record.RawSample, sink); err != nil {
			return err
		}
		if s.record.Remaining == 0 {
			return nil
		}
	}
	return nil
}

// idleWait is the longest that an idle reader sleeps. It must wake now and then, since a lost event does not wake it.
const idleWait = 20 * time.Second

// waitForEvents wakes a busy reader after wait, when the ring is an eighth full, or on growth.
// An idle reader sleeps until the first record, so that it uses no CPU.
func (s *Source) waitForEvents(wait time.Duration, isIdle bool) error {
	wakeBytes := uint64(s.ring.BufferSize() / 8)
	if isIdle {
		wakeBytes = 0
	}
	// The limit starts from the count before the last drain, since the sink has seen all growth up to that.
	limit := s.grownPages + s.headroomPages
	o := &s.objects
	err := errors.Join(o.WakeBytes.Set(wakeBytes), o.WakeGrown.Set(limit), o.Grown.Get(&s.grownPages))
	if s.grownPages >= limit || isIdle && s.ring.AvailableBytes() > 0 {
		wait = 0
	}
	if err != nil {
		return err
	}
	return s.waiter.wait(wait, func() bool {
		// The program that wakes the reader changes this.
		var now uint64
		return o.WakeBytes.Get(&now) != nil || now != wakeBytes
	})
}
