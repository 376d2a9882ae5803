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
	n, reason := parseDigits(name, maxPID)
	return int(n), reason == "" && name[0] != '0'
}

// parseNumber parses a field of plain digits, up to limit.
func parseNumber(field string, digits []byte, limit uint64) (uint64, error) {
	n, reason := parseDigits(digits, limit)
	if reason != "" {
		return 0, malformed(field, reason)
	}
	return n, nil
}

// parseDigits returns the reason for a [MalformedError], or "" if digits is a number up to limit.
func parseDigits[T string | []byte](digits T, limit uint64) (n uint64, reason string) {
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
