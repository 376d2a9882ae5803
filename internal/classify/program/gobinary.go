package program

import (
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"io"
)

// maxBinaryReadBytes is enough to reach the build information, which is near the start of a binary's data.
const maxBinaryReadBytes = 4 << 20

// mainPackageOf returns the import path in a Go binary's build information, or "". The file need not be trusted.
func mainPackageOf(file io.ReaderAt) string {
	info, err := buildinfo.Read(&untrustedELF{file: file, budget: maxBinaryReadBytes})
	if err != nil {
		return ""
	}
	return info.Path
}

// untrustedELF bounds what a parser can be made to allocate. It limits the bytes that are read, and hides the
// sections, since those can be compressed.
type untrustedELF struct {
	file   io.ReaderAt
	budget int
}

var errRefusedBinary = errors.New("not a plain 64-bit ELF file")

func (u *untrustedELF) ReadAt(p []byte, offset int64) (int, error) {
	if u.budget -= len(p); u.budget < 0 {
		return 0, errRefusedBinary
	}
	n, err := u.file.ReadAt(p, offset)
	const magic = elf.ELFMAG + string(rune(elf.ELFCLASS64))
	for i := offset; i < offset+int64(n) && i < 0x40; i++ {
		switch b := &p[i-offset]; {
		case i < int64(len(magic)) && *b != magic[i]:
			return 0, errRefusedBinary
		case i >= 0x28 && i < 0x30, i >= 0x3c: // e_shoff; e_shnum and e_shstrndx
			*b = 0
		}
	}
	return n, err
}
