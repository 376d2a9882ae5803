package bpf

import (
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
	"golang.org/x/sys/unix"
)

// funcInfo is the kernel's struct bpf_func_info.
type funcInfo struct {
	offset uint32
	id     btf.TypeID
}

// progLoadAttr is the start of the kernel's union bpf_attr for BPF_PROG_LOAD. Pointers have 64 bits on both
// supported architectures.
type progLoadAttr struct {
	programType, codeCount uint32
	code, license          *byte
	_                      [5]uint32 // the log and the kernel's version
	flags                  uint32
	name                   [unix.BPF_OBJ_NAME_LEN]byte
	_                      uint32 // a network device
	attachType             uint32
	btfFD, funcInfoSize    uint32
	funcInfos              *funcInfo
	funcInfoCount          uint32
	_                      [4]uint32 // the source lines
	attachTarget           btf.TypeID
}

func (a *progLoadAttr) load() (*ebpf.Program, error) {
	for {
		fd, _, errno := unix.Syscall(unix.SYS_BPF, unix.BPF_PROG_LOAD, uintptr(unsafe.Pointer(a)), unsafe.Sizeof(*a))
		switch errno {
		case 0:
			return ebpf.NewProgramFromFD(int(fd))
		case unix.EAGAIN: // A signal has interrupted the verifier.
		default:
			return nil, errno
		}
	}
}
