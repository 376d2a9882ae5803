package bpf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/btf"
)

// directLoader loads programs with a system call of its own, because the library's loader looks for a program's hook
// only in its own index of the kernel's types. The library still relocates and encodes the instructions.
//
// It leaves out what only explains a failure: the source lines and the verifier's log.
type directLoader struct {
	kernel kernelTypes
	subset typeSubset
	maps   map[string]*ebpf.Map
	// functions is the BTF of all the programs' functions, and funcInfos says where each program has them.
	functions *btf.Handle
	funcInfos map[*ebpf.ProgramSpec][]funcInfo
}

// newDirectLoader prepares to load the named programs. The caller must close the result.
func (o *objects) newDirectLoader(kernel kernelTypes, names []string) (*directLoader, error) {
	subset, err := kernel.subset(o.spec.Types)
	if err != nil {
		return nil, err
	}
	l := &directLoader{kernel: kernel, subset: subset, maps: o.maps, funcInfos: map[*ebpf.ProgramSpec][]funcInfo{}}
	var functions btf.Builder
	for _, name := range names {
		spec := o.spec.Programs[name]
		if l.funcInfos[spec], err = addFunctions(&functions, spec.Instructions); err != nil {
			return nil, err
		}
	}
	l.functions, err = btf.NewHandle(&functions)
	return l, err
}

func (l *directLoader) close() { _ = l.functions.Close() }

func addFunctions(functions *btf.Builder, instructions asm.Instructions) (infos []funcInfo, err error) {
	for at := instructions.Iterate(); at.Next(); {
		if function := btf.FuncMetadata(at.Ins); function != nil {
			id, err := functions.Add(function)
			if err != nil {
				return nil, err
			}
			infos = append(infos, funcInfo{offset: uint32(at.Offset), id: id})
		}
	}
	return infos, nil
}

func (l *directLoader) load(spec *ebpf.ProgramSpec) (*ebpf.Program, error) {
	target, err := l.attachTarget(spec)
	if err != nil {
		return nil, err
	}
	instructions := slices.Clone(spec.Instructions)
	if err := errors.Join(l.relocate(instructions), l.resolveSymbols(instructions)); err != nil {
		return nil, err
	}
	code := bytes.NewBuffer(make([]byte, 0, instructions.Size()))
	if err := instructions.Marshal(code, binary.LittleEndian); err != nil {
		return nil, err
	}
	attr := progLoadAttr{
		programType:   uint32(spec.Type),
		codeCount:     uint32(code.Len() / asm.InstructionSize),
		code:          unsafe.SliceData(code.Bytes()),
		license:       unsafe.StringData(spec.License + "\x00"),
		flags:         spec.Flags,
		attachType:    uint32(spec.AttachType),
		btfFD:         uint32(l.functions.FD()),
		funcInfoSize:  uint32(unsafe.Sizeof(funcInfo{})),
		funcInfos:     unsafe.SliceData(l.funcInfos[spec]),
		funcInfoCount: uint32(len(l.funcInfos[spec])),
		attachTarget:  target,
	}
	copy(attr.name[:len(attr.name)-1], spec.Name)
	return attr.load()
}

// attachTarget returns the ID of the type or function that stands for a program's hook, or 0 if it has no hook.
func (l *directLoader) attachTarget(spec *ebpf.ProgramSpec) (btf.TypeID, error) {
	switch spec.AttachType {
	case ebpf.AttachNone:
		return 0, nil
	case ebpf.AttachTraceRawTp:
		return l.kernel.find(kindTypedef, "btf_trace_"+spec.AttachTo)
	case ebpf.AttachTraceIter:
		return l.kernel.find(kindFunc, "bpf_iter_"+spec.AttachTo)
	case ebpf.AttachTraceFEntry, ebpf.AttachTraceFExit:
		return l.kernel.find(kindFunc, spec.AttachTo)
	default:
		return 0, fmt.Errorf("attach type %s: %w", spec.AttachType, errors.ErrUnsupported)
	}
}

// relocate applies the CO-RE relocations.
func (l *directLoader) relocate(instructions asm.Instructions) error {
	var relocations []*btf.CORERelocation
	var places []*asm.Instruction
	for i := range instructions {
		if relocation := btf.CORERelocationMetadata(&instructions[i]); relocation != nil {
			relocations = append(relocations, relocation)
			places = append(places, &instructions[i])
		}
	}
	noLocalIDs := func(btf.Type) (btf.TypeID, error) { return 0, errors.ErrUnsupported }
	fixups, err := btf.CORERelocate(relocations, []*btf.Spec{l.subset.spec}, binary.LittleEndian, noLocalIDs)
	if err != nil {
		return err
	}
	for i, ins := range places {
		if err := fixups[i].Apply(ins); err != nil {
			return err
		}
		// The library tells the kind of a fixup only as text.
		if ins.IsConstantLoad(asm.DWord) && strings.HasPrefix(fixups[i].String(), "target_type_id=") {
			if int(ins.Constant) >= len(l.subset.kernelIDs) {
				return fmt.Errorf("%s: %w", relocations[i], btf.ErrNotFound)
			}
			ins.Constant = int64(l.subset.kernelIDs[ins.Constant])
		}
	}
	return nil
}

// resolveSymbols fills in the maps and the kernel's functions that the instructions name.
func (l *directLoader) resolveSymbols(instructions asm.Instructions) error {
	for i := range instructions {
		ins := &instructions[i]
		switch {
		case ins.IsKfuncCall():
			id, err := l.kernel.find(kindFunc, ins.Reference())
			if err != nil {
				return err
			}
			ins.Constant = int64(id)
		case ins.IsLoadFromMap() && l.maps[ins.Reference()] != nil:
			if err := ins.AssociateMap(l.maps[ins.Reference()]); err != nil {
				return err
			}
		case ins.IsLoadFromMap(), ins.IsConstantLoad(asm.DWord) && ins.Reference() != "":
			return fmt.Errorf("external symbol %q: %w", ins.Reference(), errors.ErrUnsupported)
		}
	}
	return nil
}
