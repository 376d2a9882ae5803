package procfs

import (
	"math"
	"math/bits"
)

const maxPID = math.MaxInt32

func checkPID(pid int) error {
	if pid < 1 || pid > maxPID {
		return &InvalidPIDError{pid}
	}
	return nil
}

// parseID accepts a PID only as the kernel spells it, so that no two entries
// of a directory name the same process.
func parseID(name string) (int, bool) {
	n, fault := parseDigits(name, maxPID)
	return int(n), fault == "" && name[0] != '0'
}

// parseNumber parses a field of plain digits, up to limit.
func parseNumber(field string, digits []byte, limit uint64) (uint64, error) {
	n, fault := parseDigits(digits, limit)
	if fault != "" {
		return 0, malformed(field, fault)
	}
	return n, nil
}

func parseDigits[T string | []byte](digits T, limit uint64) (n uint64, fault string) {
	if len(digits) == 0 {
		return 0, "is missing"
	}
	for i := range len(digits) {
		digit := uint64(digits[i] - '0')
		if digit > 9 {
			return 0, "is not a number"
		}
		if n > (limit-digit)/10 {
			return 0, "overflows"
		}
		n = n*10 + digit
	}
	return n, ""
}

func add(a, b uint64) (sum uint64, ok bool) {
	sum, carry := bits.Add64(a, b, 0)
	return sum, carry == 0
}

// nextWord splits off the first word of s. It is empty if there is none.
func nextWord(s []byte) (word, rest []byte) {
	start := 0
	for start < len(s) && isSpace(s[start]) {
		start++
	}
	end := start
	for end < len(s) && !isSpace(s[end]) {
		end++
	}
	return s[start:end], s[end:]
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }
