package bpf

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cilium/ebpf/asm"

	"github.com/brood/brood/internal/testkit"
)

// The JIT of arm64 refuses every atomic but a plain add before Linux 5.18, and a tail call in a program with
// functions before 6.0. It sees only the code that the verifier has found to be reachable. So this test loads the
// programs against types that look as old as that, and reads back what is left of them.
func TestOldKernelsGetOnlyWhatTheJITOfArm64Accepts(t *testing.T) {
	testkit.NeedRoot(t)
	var o objects
	defer func() { check(t, o.close()) }()
	kernel, err := o.open(Options{MaxLive: 1})
	check(t, err)
	kernel.close()
	kernel = kernelTypesWithout(t, "bpf_mem_alloc", "priv_stack_requested")

	for name, spec := range o.spec.Programs {
		isBackup := strings.HasPrefix(name, "back_up_") // A backup has no functions, so it may make a tail call.
		if isBackup || !slices.ContainsFunc(spec.Instructions, isRefusedByOldArm64) {
			continue
		}
		o.load(kernel, []string{name})
		check(t, o.refused[name])
		program := o.programs[name]
		info, err := program.Info()
		check(t, err)
		verified, err := info.Instructions()
		check(t, err)
		if i := slices.IndexFunc(verified, isRefusedByOldArm64); i >= 0 {
			t.Errorf("%s still has the instruction %v", name, verified[i])
		}
	}
}

func isRefusedByOldArm64(ins asm.Instruction) bool {
	atomic := ins.OpCode.AtomicOp()
	return isTailCall(ins) || atomic != asm.InvalidAtomic && atomic != asm.AddAtomic
}

func isTailCall(ins asm.Instruction) bool {
	return ins.IsBuiltinCall() && ins.Constant == int64(asm.FnTailCall)
}

// kernelTypesWithout returns the kernel's BTF, in which the types and fields with these names cannot be found.
func kernelTypesWithout(t *testing.T, names ...string) kernelTypes {
	raw, err := os.ReadFile(btfPath)
	check(t, err)
	for _, name := range names {
		entry := []byte("\x00" + name + "\x00")
		raw = bytes.ReplaceAll(raw, entry, bytes.ToUpper(entry))
	}
	types, err := indexTypes(raw)
	check(t, err)
	return types
}
