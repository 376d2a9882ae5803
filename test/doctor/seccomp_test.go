package doctor_test

import (
	"log"
	"os"
	"strconv"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/doctor"
	"github.com/brood/brood/internal/testkit"
)

// When started as "TEST refuse SYSCALL COMMAND...", the test binary runs the command under a
// seccomp filter that refuses that call. This is in init, because the filter and the exec
// must be on the same thread, and init stays on one.
func init() {
	if len(os.Args) < 4 || os.Args[1] != "refuse" {
		return
	}
	number, err := strconv.ParseUint(os.Args[2], 10, 32)
	if err != nil {
		log.Fatal(err)
	}
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(number), Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		log.Fatal(errno)
	}
	log.Fatal(unix.Exec(os.Args[3], os.Args[3:], os.Environ()))
}

func TestSeccomp(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	socket := testkit.TempDir(t) + "/none.sock"
	expect(t, runDoctor(t, socket, self, "refuse", strconv.Itoa(unix.SYS_BPF)), doctor.Procfs,
		map[string]string{"seccomp": "fail a filter refuses", "kernel": "ok", "rss_stat": "fail not loaded: see seccomp"})
	expect(t, runDoctor(t, socket, self, "refuse", strconv.Itoa(unix.SYS_ACCT)), doctor.BPF,
		map[string]string{"seccomp": "ok a filter that allows"})
}
