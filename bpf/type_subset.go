package bpf

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/cilium/ebpf/btf"
)

// typeSubset is the part of the kernel's BTF that CO-RE relocations can reach: the types, members and
// enumerators that the object names, and the types that those embed. No relocation follows a pointer, so every
// pointer in it points to void.
type typeSubset struct {
	spec *btf.Spec
	// kernelIDs has each type's ID in the kernel, indexed by its ID in spec.
	kernelIDs []btf.TypeID
}

// subset returns the kernel's counterparts of an object's types.
func (k *kernelTypes) subset(object *btf.Spec) (typeSubset, error) {
	c := typeCopier{
		kernel:    k,
		itemNames: map[string]bool{"": true}, // A member may be inside an anonymous struct or union.
		ids:       map[btf.TypeID]uint32{0: 0},
		kernelIDs: []btf.TypeID{0},
		strings:   []byte{0},
	}
	for local, err := range object.All() {
		if err != nil {
			return typeSubset{}, err
		}
		c.want(local)
	}
	// Copying a type can add more.
	for next := 1; next < len(c.kernelIDs); next++ {
		if err := c.copyType(c.kernelIDs[next]); err != nil {
			return typeSubset{}, fmt.Errorf("copy type %d: %w", c.kernelIDs[next], err)
		}
	}
	spec, err := btf.LoadSpecFromReader(bytes.NewReader(joinBTF(c.types, c.strings)))
	return typeSubset{spec: spec, kernelIDs: c.kernelIDs}, err
}

// typeCopier copies types from the kernel's BTF, and numbers them anew.
type typeCopier struct {
	kernel *kernelTypes
	// itemNames are the members and enumerators to keep.
	itemNames map[string]bool
	// ids and kernelIDs translate to the new IDs and back.
	ids            map[btf.TypeID]uint32
	kernelIDs      []btf.TypeID
	types, strings []byte
}

// want asks for the counterparts of one of the object's types.
func (c *typeCopier) want(local btf.Type) {
	var members []btf.Member
	switch local := local.(type) {
	case *btf.Struct:
		members = local.Members
	case *btf.Union:
		members = local.Members
	case *btf.Enum:
		for _, value := range local.Values {
			c.itemNames[withoutFlavor(value.Name)] = true
		}
	case *btf.Typedef, *btf.Int:
	default:
		return
	}
	for _, member := range members {
		c.itemNames[member.Name] = true
	}
	for id := range c.kernel.named(withoutFlavor(local.TypeName())) {
		if kind := c.kernel.record(id).kind(); kind != kindFunc && kind != kindVar && kind != kindDeclTag {
			c.add(id)
		}
	}
}

// withoutFlavor removes a suffix such as that of mm_struct___atomic, which CO-RE ignores.
func withoutFlavor(name string) string {
	if suffix := strings.LastIndex(name, "___"); suffix > 0 {
		return name[:suffix]
	}
	return name
}

// add queues a type for copying, and returns its new ID.
func (c *typeCopier) add(kernelID btf.TypeID) uint32 {
	id, known := c.ids[kernelID]
	if !known {
		id = uint32(len(c.kernelIDs))
		c.ids[kernelID] = id
		c.kernelIDs = append(c.kernelIDs, kernelID)
	}
	return id
}

func (c *typeCopier) copyType(kernelID btf.TypeID) error {
	if int(kernelID) >= len(c.kernel.entries) {
		return errMalformedBTF
	}
	original := c.kernel.record(kernelID)
	size, err := original.size()
	if err != nil {
		return err
	}
	kind := original.kind()
	layout := layouts[kind]
	firstItem := typeHeaderSize + layout.fixedSize
	record := slices.Clone(original[:firstItem])
	c.copyName(record, 0)
	switch kind {
	case kindPointer:
		record.setWord(referenceOffset, 0)
	case kindTypedef, kindVolatile, kindConst, kindRestrict, kindTypeTag, kindFuncProto:
		c.renumber(record, referenceOffset)
	case kindArray:
		c.renumber(record, typeHeaderSize)   // the elements
		c.renumber(record, typeHeaderSize+4) // the index
	}

	// An item begins with its name. Its type comes next, or in an enum its value.
	kept := 0
	for offset := firstItem; offset < size; offset += layout.itemSize {
		if kind != kindFuncProto && !c.itemNames[string(c.kernel.stringAt(original.word(offset)))] {
			continue
		}
		item := len(record)
		record = append(record, original[offset:offset+layout.itemSize]...)
		c.copyName(record, item)
		if kind != kindEnum && kind != kindEnum64 {
			c.renumber(record, item+4)
		}
		kept++
	}
	record.setItems(kept)
	c.types = append(c.types, record...)
	return nil
}

func (c *typeCopier) renumber(record typeRecord, offset int) {
	record.setWord(offset, c.add(btf.TypeID(record.word(offset))))
}

func (c *typeCopier) copyName(record typeRecord, offset int) {
	if name := record.word(offset); name != 0 {
		record.setWord(offset, uint32(len(c.strings)))
		c.strings = append(append(c.strings, c.kernel.stringAt(name)...), 0)
	}
}
