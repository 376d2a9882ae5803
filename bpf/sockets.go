package bpf

import (
	"errors"
	"fmt"

	"github.com/cilium/ebpf"

	"github.com/brood/brood/internal/track/event"
)

// SocketTimes returns when tracked processes began to listen or to connect, by the inode of each TCP socket that is
// still open. It lacks those that were opened while more than 4,096 others were.
func (s *Source) SocketTimes() (map[uint64]event.Time, error) {
	table := s.objects.maps[broodMapSockets]
	// A batch, unlike an iterator, does not start over when a hook deletes an entry.
	keys := make([]uint64, table.MaxEntries())
	sockets := make([]broodOpenedSocket, len(keys))
	n, err := table.BatchLookup(new(ebpf.MapBatchCursor), keys, sockets, nil)
	if err != nil && !errors.Is(err, ebpf.ErrKeyNotExist) {
		return nil, fmt.Errorf("read the table of sockets: %w", err)
	}
	times := make(map[uint64]event.Time, n)
	for _, socket := range sockets[:n] {
		times[socket.Inode] = s.decoder.time(socket.Time)
	}
	return times, nil
}
