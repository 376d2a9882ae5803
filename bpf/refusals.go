package bpf

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/track/event"
)

var (
	callHook     = hook{"sys_exit", broodProgOnCallReturn}
	busErrorHook = hook{"signal_generate", broodProgOnBusError}
)

// refusalHooks are the hooks that report refusals on this kernel. They have links only while they are attached.
type refusalHooks struct {
	hooks []hook
	links []io.Closer
}

func chooseRefusalHooks(kernel kernelTypes) refusalHooks {
	if kernel.has("bpf_find_vma") {
		return refusalHooks{hooks: []hook{callHook, busErrorHook}}
	}
	return refusalHooks{hooks: []hook{callHook}}
}

// WatchRefusals makes the Source send Refusal events, and recognise the messages of runtimes that give up. That slows
// every system call on the host a little, until [Source.IgnoreRefusals]. A second call does nothing.
func (s *Source) WatchRefusals() error {
	r := &s.refusals
	for _, h := range r.hooks[len(r.links):] {
		attached, err := s.objects.attach(h)
		if err != nil {
			return errors.Join(explain(err), s.IgnoreRefusals())
		}
		r.links = append(r.links, attached)
	}
	return nil
}

// IgnoreRefusals undoes [Source.WatchRefusals].
func (s *Source) IgnoreRefusals() (err error) {
	for _, attached := range slices.Backward(s.refusals.links) {
		err = errors.Join(err, attached.Close())
	}
	s.refusals.links = nil
	return err
}

// maxMappings returns the sysctl vm.max_map_count, or 0 if it cannot be read.
func maxMappings() uint32 {
	text, _ := os.ReadFile("/proc/sys/vm/max_map_count")
	count, _ := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 32)
	return uint32(count)
}

func (d *decoder) refusal(r *broodRefusalRecord, rest []byte, sink event.Sink) error {
	e := event.Refusal{
		At: d.time(r.Header.Time), Process: d.id(r.Process), Limit: event.Limit(r.Limit), Value: r.Value,
		Total: r.Total, Routine: r.Header.has(broodFlagFLAG_ROUTINE),
	}
	if e.Limit.Resource() == event.DiskResource {
		place, _, err := cutRecord[broodPlace](rest)
		if err != nil || int(place.Base.Length) > len(place.Base.Names) {
			return errShortRecord
		}
		e.MountNamespace = place.Mounts
		switch name := unix.ByteSliceToString(place.Name[:]); {
		case place.Base.Whole == 0:
		case name == "":
			e.MountPoint = cmp.Or(joinPath(&place.Base), "/")
		default: // The path is not cleaned, since ".." may follow a symbolic link.
			e.Path = joinPath(&place.Base) + "/" + strings.Trim(name, "/")
		}
	}
	sink.Refusal(e)
	return nil
}

func (d *decoder) descriptors(r *broodDescriptorsRecord, _ []byte, sink event.Sink) error {
	sink.Descriptors(event.Descriptors{At: d.time(r.Header.Time), Process: d.id(r.Process), Count: int(r.Count)})
	return nil
}
