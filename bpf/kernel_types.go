package bpf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/bits"
	"os"

	"github.com/cilium/ebpf/btf"
	"golang.org/x/sys/unix"
)

// kernelTypes is an index of the running kernel's BTF. It is large, and so is not kept after loading.
//
// brood needs some hundred of the kernel's 150,000 types. The library would sort all their names, and decode every
// type that a pointer leads to, which takes as long as the verifier. This index takes one pass and decodes nothing.
type kernelTypes struct {
	mapping        []byte
	types, strings []byte
	// entries is indexed by type ID.
	entries []typeEntry
	// buckets is a hash table of names. Each bucket is the ID of the first type in a chain, or 0.
	buckets []btf.TypeID
}

type typeEntry struct {
	offset       uint32
	nextInBucket btf.TypeID
}

const bucketBits = 13

var errMalformedBTF = errors.New("malformed BTF")

// readKernelTypes indexes the kernel's BTF. The caller must close the result.
func readKernelTypes() (kernelTypes, error) {
	mapping, err := mapFile(btfPath)
	if err != nil {
		return kernelTypes{}, fmt.Errorf("read the kernel's types: %w", err)
	}
	kernel, err := indexTypes(mapping)
	kernel.mapping = mapping
	if err != nil {
		kernel.close()
		return kernelTypes{}, fmt.Errorf("read the kernel's types: %w", err)
	}
	return kernel, nil
}

// mapFile returns a file's contents outside the heap, so that they can be freed at once.
func mapFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size := int(info.Size())
	if mapping, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_PRIVATE); err == nil {
		return mapping, nil
	}
	// Before Linux 6.16 the kernel's BTF can only be read.
	const flags = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_POPULATE
	mapping, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(file, mapping); err != nil {
		return nil, errors.Join(err, unix.Munmap(mapping))
	}
	return mapping, nil
}

// close frees the types. They must not be used afterwards.
func (k *kernelTypes) close() {
	_ = unix.Munmap(k.mapping) // It fails only if nothing is mapped.
	*k = kernelTypes{}
}

func indexTypes(raw []byte) (k kernelTypes, err error) {
	if k.types, k.strings, err = splitBTF(raw); err != nil {
		return kernelTypes{}, err
	}
	const usualTypeSize = 20
	k.entries = make([]typeEntry, 1, 1+len(k.types)/usualTypeSize) // ID 0 is void, which has no record.
	k.buckets = make([]btf.TypeID, 1<<bucketBits)
	for offset := 0; offset < len(k.types); {
		record := typeRecord(k.types[offset:])
		size, err := record.size()
		if err != nil || int(record.nameOffset()) >= len(k.strings) {
			return kernelTypes{}, fmt.Errorf("type %d: %w", len(k.entries), cmp.Or(err, errMalformedBTF))
		}
		entry := typeEntry{offset: uint32(offset)}
		if name := record.nameOffset(); name != 0 {
			bucket := &k.buckets[hashName(k.strings[name:])]
			entry.nextInBucket = *bucket
			*bucket = btf.TypeID(len(k.entries))
		}
		k.entries = append(k.entries, entry)
		offset += size
	}
	return k, nil
}

// hashName hashes a name that ends at a NUL. It takes at most eight bytes, so that it needs no loop.
func hashName(name []byte) uint64 {
	if len(name) < 8 {
		name = append(name[:len(name):len(name)], make([]byte, 8)...)
	}
	word := binary.LittleEndian.Uint64(name)
	// The lowest bit that is set here is the top bit of the first NUL.
	nuls := (word - 0x0101010101010101) &^ word & 0x8080808080808080
	word &= 1<<bits.TrailingZeros64(nuls) - 1
	const goldenRatio = 0x9e3779b97f4a7c15
	return word * goldenRatio >> (64 - bucketBits)
}

func (k *kernelTypes) record(id btf.TypeID) typeRecord { return k.types[k.entries[id].offset:] }

func (k *kernelTypes) stringAt(offset uint32) []byte {
	text, _, _ := bytes.Cut(k.strings[min(int(offset), len(k.strings)):], []byte{0})
	return text
}

// named yields the IDs of the types and functions with a name.
func (k *kernelTypes) named(name string) iter.Seq[btf.TypeID] {
	return func(yield func(btf.TypeID) bool) {
		terminated := []byte(name + "\x00")
		for id := k.buckets[hashName(terminated)]; id != 0; id = k.entries[id].nextInBucket {
			if bytes.HasPrefix(k.strings[k.record(id).nameOffset():], terminated) && !yield(id) {
				return
			}
		}
	}
}

// has reports whether the kernel has a type or function of this name. That is how features are detected, since
// distributions backport them to older versions.
func (k *kernelTypes) has(name string) bool {
	for range k.named(name) {
		return true
	}
	return false
}

// find returns the ID of the only type of a kind with a name.
func (k *kernelTypes) find(kind typeKind, name string) (btf.TypeID, error) {
	var found []btf.TypeID
	for id := range k.named(name) {
		if k.record(id).kind() == kind {
			found = append(found, id)
		}
	}
	if len(found) != 1 {
		return 0, fmt.Errorf("the kernel has %d types named %s", len(found), name)
	}
	return found[0], nil
}
