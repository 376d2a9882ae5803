package bpf

import (
	"net"
	"os"
	"syscall"
	"testing"
)

func TestSocketTimesHasTheOpenSocketsOfTrackedProcesses(t *testing.T) {
	s := open(t)
	untracked, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer untracked.Close()
	check(t, s.Scan(new(recorder), os.Getpid()))
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	file, err := listener.File()
	check(t, err)
	info, err := file.Stat()
	check(t, err)
	check(t, file.Close())

	times, err := s.SocketTimes()
	check(t, err)
	if inode := info.Sys().(*syscall.Stat_t).Ino; len(times) != 1 || times[inode] == 0 {
		t.Errorf("the times are %v, want one for socket %d", times, inode)
	}
	check(t, listener.Close())
	if times, err = s.SocketTimes(); len(times) > 0 || err != nil {
		t.Errorf("the closed socket has left %v (%v)", times, err)
	}
}
