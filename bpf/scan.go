package bpf

import (
	"errors"
	"fmt"
	"io"

	"github.com/cilium/ebpf/link"

	"github.com/brood/brood/internal/track/event"
)

// maxScanPasses ends a scan when processes are created faster than it finds them. Usually one pass finds them all.
// More are needed where PIDs have wrapped around, so that a child comes before its parent.
const maxScanPasses = 64

// Scan sends sink a Found event for every tracked process, creators first. It also starts to track their children
// that were missed, and the tree below root unless that is 0. With [Options.Host] it finds every process.
func (s *Source) Scan(sink event.Sink, root int) error {
	iterator, err := s.objects.attach(taskIterator)
	if err != nil {
		return err
	}
	defer iterator.Close()

	s.scanRound++
	if err := errors.Join(s.objects.ScanRound.Set(s.scanRound), s.objects.ScanRoot.Set(uint32(root))); err != nil {
		return err
	}
	for range maxScanPasses {
		progress, err := s.scanOnce(iterator.(*link.Iter))
		if err != nil {
			return fmt.Errorf("walk the kernel's tasks: %w", err)
		}
		if err := s.Collect(sink, 0); err != nil || !progress {
			return err
		}
	}
	return nil
}

// scanOnce makes one pass over the kernel's tasks. If it has made progress, another pass may find more.
func (s *Source) scanOnce(iterator *link.Iter) (progress bool, err error) {
	if err := s.objects.ScanProgress.Set(uint32(0)); err != nil {
		return false, err
	}
	tasks, err := iterator.Open()
	if err != nil {
		return false, err
	}
	defer tasks.Close()
	if _, err := io.Copy(io.Discard, tasks); err != nil {
		return false, err
	}
	var flag uint32
	err = s.objects.ScanProgress.Get(&flag)
	return flag != 0, err
}
