package bpf

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/cilium/ebpf/btf"
	"github.com/google/go-cmp/cmp"
)

var (
	sampleInt   = &btf.Int{Name: "int", Size: 4}
	sampleUnion = &btf.Union{Size: 4, Members: []btf.Member{{Name: "flags", Type: &btf.Const{Type: sampleInt}}}}
)

func sampleBTF(t *testing.T) []byte {
	other := &btf.Struct{Name: "other", Size: 4, Members: []btf.Member{{Name: "flags", Type: sampleInt}}}
	return marshalTypes(t,
		&btf.Struct{Name: "task", Size: 24, Members: []btf.Member{
			{Name: "unused", Type: other},
			{Type: sampleUnion, Offset: 32},
			{Name: "next", Type: &btf.Pointer{Target: other}, Offset: 64},
			{Name: "ids", Type: &btf.Array{Index: sampleInt, Type: sampleInt, Nelems: 2}, Offset: 128},
		}},
		&btf.Func{Name: "task", Type: &btf.FuncProto{Return: sampleInt}},
		&btf.Enum{Name: "state", Size: 4, Values: []btf.EnumValue{{Name: "NEW", Value: 1}, {Name: "DEAD", Value: 7}}},
		&btf.Typedef{Name: "btf_trace_fork", Type: sampleInt},
		&btf.Typedef{Name: "z", Type: sampleInt},
	)
}

func marshalTypes(t *testing.T, types ...btf.Type) []byte {
	builder, err := btf.NewBuilder(types, nil)
	check(t, err)
	raw, err := builder.Marshal(nil, &btf.MarshalOptions{Order: binary.LittleEndian})
	check(t, err)
	return raw
}

func TestOnlyWholeNamesAreFound(t *testing.T) {
	kernel, err := indexTypes(sampleBTF(t))
	check(t, err)
	for name, want := range map[string]bool{
		"task": true, "btf_trace_fork": true, "z": true,
		"": false, "tas": false, "tasks": false, "btf_trace_for": false, "btf_trace_forks": false, "flags": false,
	} {
		if got := kernel.has(name); got != want {
			t.Errorf("has(%q) is %v", name, got)
		}
	}
}

func TestEveryTypeOfThisKernelIsFound(t *testing.T) {
	kernel, err := readKernelTypes()
	check(t, err)
	defer kernel.close()
	spec, err := btf.LoadKernelSpec()
	check(t, err)
	// A sample is enough: a record of the wrong size would shift all later IDs.
	for id := btf.TypeID(len(kernel.entries) - 1); id > 100; id -= 100 {
		want, err := spec.TypeByID(id)
		check(t, err)
		if name := want.TypeName(); name != "" && !slices.Contains(slices.Collect(kernel.named(name)), id) {
			t.Errorf("%v does not have the ID %d", want, id)
		}
	}
}

func TestSubsetHasWhatTheObjectNames(t *testing.T) {
	kernel, err := indexTypes(sampleBTF(t))
	check(t, err)
	object, err := btf.LoadSpecFromReader(bytes.NewReader(marshalTypes(t,
		&btf.Struct{Name: "task___old", Size: 12, Members: []btf.Member{
			{Name: "flags", Type: sampleInt}, {Name: "next", Type: sampleInt}, {Name: "ids", Type: sampleInt},
		}},
		&btf.Enum{Name: "state", Size: 4, Values: []btf.EnumValue{{Name: "DEAD___old"}}},
	)))
	check(t, err)
	subset, err := kernel.subset(object)
	check(t, err)

	for _, want := range []btf.Type{
		&btf.Struct{Name: "task", Size: 24, Members: []btf.Member{
			{Type: sampleUnion, Offset: 32},
			{Name: "next", Type: &btf.Pointer{Target: (*btf.Void)(nil)}, Offset: 64},
			{Name: "ids", Type: &btf.Array{Index: sampleInt, Type: sampleInt, Nelems: 2}, Offset: 128},
		}},
		&btf.Enum{Name: "state", Size: 4, Values: []btf.EnumValue{{Name: "DEAD", Value: 7}}},
	} {
		got, err := subset.spec.AnyTypeByName(want.TypeName())
		check(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s differs (-want +got):\n%s", want.TypeName(), diff)
		}
	}
	if other, err := subset.spec.AnyTypeByName("other"); err == nil {
		t.Errorf("the subset has %v", other)
	}
}

func TestDamagedBTFCausesNoPanic(t *testing.T) {
	raw := sampleBTF(t)
	object, err := btf.LoadSpecFromReader(bytes.NewReader(raw))
	check(t, err)
	for i := range raw {
		if _, err := indexTypes(raw[:i]); err == nil {
			t.Errorf("the first %d of %d bytes were accepted", i, len(raw))
		}
		for _, value := range []byte{0, 1, 0x0f, 0xff} {
			damaged := slices.Clone(raw)
			damaged[i] = value
			if kernel, err := indexTypes(damaged); err == nil {
				_, _ = kernel.subset(object)
			}
		}
	}
}
