package bpf

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// This file has the layout of BTF, which the kernel describes in Documentation/bpf/btf.rst. Both supported
// architectures are little-endian.

type btfHeader struct {
	Magic                      uint16
	Version, Flags             uint8
	Length                     uint32
	TypesOffset, TypesSize     uint32
	StringsOffset, StringsSize uint32
}

const btfMagic = 0xeb9f

// splitBTF returns the two sections of raw BTF.
func splitBTF(raw []byte) (types, strings []byte, err error) {
	var header btfHeader
	if _, err := binary.Decode(raw, binary.LittleEndian, &header); err != nil || header.Magic != btfMagic {
		return nil, nil, errMalformedBTF
	}
	typesStart := int(header.Length) + int(header.TypesOffset)
	typesEnd := typesStart + int(header.TypesSize)
	stringsStart := int(header.Length) + int(header.StringsOffset)
	stringsEnd := stringsStart + int(header.StringsSize)
	if max(typesEnd, stringsEnd) > len(raw) {
		return nil, nil, errMalformedBTF
	}
	return raw[typesStart:typesEnd], raw[stringsStart:stringsEnd], nil
}

// joinBTF is the reverse of splitBTF.
func joinBTF(types, strings []byte) []byte {
	header, _ := binary.Append(nil, binary.LittleEndian, btfHeader{ // It fails only for a type of no fixed size.
		Magic:         btfMagic,
		Version:       1,
		Length:        uint32(binary.Size(btfHeader{})),
		TypesSize:     uint32(len(types)),
		StringsOffset: uint32(len(types)),
		StringsSize:   uint32(len(strings)),
	})
	return slices.Concat(header, types, strings)
}

type typeKind uint8

const (
	kindInt typeKind = iota + 1
	kindPointer
	kindArray
	kindStruct
	kindUnion
	kindEnum
	kindForward
	kindTypedef
	kindVolatile
	kindConst
	kindRestrict
	kindFunc
	kindFuncProto
	kindVar
	kindDatasec
	kindFloat
	kindDeclTag
	kindTypeTag
	kindEnum64
)

// A typeRecord begins with a type's header: its name, its kind and number of items, and its size or another type's
// ID. The items, such as the members of a struct, follow.
type typeRecord []byte

const (
	typeHeaderSize = 12
	// referenceOffset is where the header has the ID of another type.
	referenceOffset = 8
	itemsMask       = 1<<24 - 1
)

// layouts says what follows the header: a part of fixed size, or items.
var layouts = [kindEnum64 + 1]struct{ fixedSize, itemSize int }{
	kindInt:       {fixedSize: 4},
	kindArray:     {fixedSize: 12},
	kindStruct:    {itemSize: 12},
	kindUnion:     {itemSize: 12},
	kindEnum:      {itemSize: 8},
	kindFuncProto: {itemSize: 8},
	kindVar:       {fixedSize: 4},
	kindDatasec:   {itemSize: 12},
	kindDeclTag:   {fixedSize: 4},
	kindEnum64:    {itemSize: 12},
}

func (r typeRecord) word(offset int) uint32 { return binary.LittleEndian.Uint32(r[offset:]) }
func (r typeRecord) setWord(offset int, value uint32) {
	binary.LittleEndian.PutUint32(r[offset:], value)
}

func (r typeRecord) nameOffset() uint32 { return r.word(0) }
func (r typeRecord) items() int         { return int(r.word(4) & itemsMask) }
func (r typeRecord) kind() typeKind     { return typeKind(r[7] & 0x7f) }

func (r typeRecord) setItems(count int) { r.setWord(4, r.word(4)&^itemsMask|uint32(count)) }

// size returns the length of the record, and checks that all of it is there.
func (r typeRecord) size() (int, error) {
	if len(r) < typeHeaderSize {
		return 0, errMalformedBTF
	}
	if int(r.kind()) >= len(layouts) {
		return 0, fmt.Errorf("unknown kind %d", r.kind())
	}
	layout := layouts[r.kind()]
	size := typeHeaderSize + layout.fixedSize + layout.itemSize*r.items()
	if size > len(r) {
		return 0, errMalformedBTF
	}
	return size, nil
}
