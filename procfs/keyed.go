package procfs

import (
	"bytes"
	"math"
)

// keyedFile is a file of "Key: value" lines, such as status. Only the lines
// that are asked for are parsed. It keeps the first error.
type keyedFile struct {
	data []byte
	err  error
}

func (k *keyedFile) fail(err error) {
	if k.err == nil {
		k.err = err
	}
}

// value returns what follows "key:" at the start of a line. It must occur at
// most once.
func (k *keyedFile) value(key string) (value []byte, found bool) {
	for at := 0; ; {
		i := bytes.Index(k.data[at:], []byte(key))
		if i < 0 {
			return value, found
		}
		start := at + i
		at = start + len(key)
		if start > 0 && k.data[start-1] != '\n' || at == len(k.data) || k.data[at] != ':' {
			continue
		}
		if found {
			k.fail(malformed(key, "occurs more than once"))
			return nil, false
		}
		value, _, _ = bytes.Cut(k.data[at+1:], []byte("\n"))
		found = true
	}
}

// size returns a figure in kB as bytes, or nil if its line is absent.
func (k *keyedFile) size(key string) *uint64 {
	value, found := k.value(key)
	if !found {
		return nil
	}
	digits, value := nextWord(value)
	unit, value := nextWord(value)
	if extra, _ := nextWord(value); string(unit) != "kB" || len(extra) > 0 {
		k.fail(malformed(key, "is not a number followed by kB"))
		return nil
	}
	kib, err := parseNumber(key, digits, math.MaxUint64/1024)
	k.fail(err)
	return new(kib * 1024)
}

// sum adds two sizes, and is nil unless both are known.
func (k *keyedFile) sum(name string, a, b *uint64) *uint64 {
	if a == nil || b == nil {
		return nil
	}
	sum, ok := add(*a, *b)
	if !ok {
		k.fail(malformed(name, "overflows"))
	}
	return &sum
}

// number returns the number in a column of a line, counted from 0. A missing line is an error.
func (k *keyedFile) number(key string, column int, limit uint64) uint64 {
	value, _ := k.value(key)
	var word []byte
	for range column + 1 {
		word, value = nextWord(value)
	}
	n, err := parseNumber(key, word, limit)
	k.fail(err)
	return n
}

// pids returns the list on a line, or nil if the line is absent.
func (k *keyedFile) pids(key string) []int {
	value, found := k.value(key)
	if !found {
		return nil
	}
	pids, err := parsePIDList(key, value)
	if err == nil && len(pids) == 0 {
		err = malformed(key, "is empty")
	}
	k.fail(err)
	return pids
}

func parsePIDList(field string, list []byte) ([]int, error) {
	var pids []int
	for word, rest := nextWord(list); len(word) > 0; word, rest = nextWord(rest) {
		pid, err := parseNumber(field, word, maxPID)
		if err != nil {
			return nil, err
		}
		pids = append(pids, int(pid))
	}
	return pids, nil
}
