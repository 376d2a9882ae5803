package bpf

import (
	"testing"

	"github.com/cilium/ebpf/asm"
)

// function is what a BPF function takes from the stack, and which others it calls.
type function struct {
	frame   int
	callees []string
}

// Linux 6.1 rounds each frame up to 32 bytes, and allows 512 for a chain of calls. Newer kernels are more generous, so
// only a guest would notice otherwise.
func TestEveryChainOfCallsFitsTheStackOfOldKernels(t *testing.T) {
	spec, err := loadBrood()
	check(t, err)
	for name, program := range spec.Programs {
		if size := stackSize(functionsOf(program.Instructions), name); size > 512 {
			t.Errorf("%s needs %d bytes", name, size)
		}
	}
}

func functionsOf(instructions asm.Instructions) map[string]*function {
	functions := map[string]*function{}
	var current *function
	for i, ins := range instructions {
		if ins.Symbol() != "" {
			current = new(function)
			functions[ins.Symbol()] = current
		}
		switch {
		case ins.IsFunctionReference():
			current.callees = append(current.callees, ins.Reference())
		case ins.Src == asm.RFP && ins.OpCode.Class().IsALU(): // The next instruction adds a variable's offset.
			current.frame = max(current.frame, -int(instructions[i+1].Constant))
		case ins.Src == asm.RFP, ins.Dst == asm.RFP:
			current.frame = max(current.frame, -int(ins.Offset))
		}
	}
	return functions
}

func stackSize(functions map[string]*function, name string) int {
	deepest := 0
	for _, callee := range functions[name].callees {
		deepest = max(deepest, stackSize(functions, callee))
	}
	return (max(functions[name].frame, 1)+31)/32*32 + deepest
}
