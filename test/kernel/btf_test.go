package kernel

import (
	"testing"

	"github.com/cilium/ebpf/btf"
)

// taskOffsets returns where each member of this kernel's task_struct lies.
func taskOffsets(t *testing.T) map[string]int16 {
	kernel, err := btf.LoadKernelSpec()
	check(t, err)
	var task *btf.Struct
	check(t, kernel.TypeByName("task_struct", &task))
	offsets := map[string]int16{}
	for _, member := range task.Members {
		offsets[member.Name] = int16(member.Offset.Bytes())
	}
	return offsets
}
