package report

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/brood/brood/internal/text"
)

const sizeExample = "write a size as 512M, 1.5G or 2GiB (2GB is decimal)"

// ParseSize reads a number with a unit, in either case. 2G, 2Gi and 2GiB are
// binary, and 2GB is decimal. A bare number is refused, since tools disagree
// on its unit. A fraction of a byte is dropped.
func ParseSize(s string) (uint64, error) {
	trimmed := strings.TrimSpace(s)
	unit := strings.TrimLeft(trimmed, "0123456789.,")
	digits := strings.TrimSuffix(trimmed, unit)
	unit = strings.TrimSpace(unit)

	number, isNumber := new(big.Rat).SetString(digits)
	factor, isUnit := unitBytes(unit)
	switch {
	case strings.Contains(digits, ","):
		return 0, fmt.Errorf("size %q has a comma, which could mean a fraction or thousands: %s", s, sizeExample)
	case !isNumber:
		return 0, fmt.Errorf("size %q does not start with a number: %s", s, sizeExample)
	case unit == "":
		return 0, fmt.Errorf("size %q has no unit: %s", s, sizeExample)
	case !isUnit:
		return 0, fmt.Errorf("size %q has the unknown unit %q: %s", s, unit, sizeExample)
	}
	number.Mul(number, new(big.Rat).SetUint64(factor))
	size := new(big.Int).Quo(number.Num(), number.Denom())
	if !size.IsUint64() {
		return 0, fmt.Errorf("size %q is too large for 64 bits: %s", s, sizeExample)
	}
	return size.Uint64(), nil
}

func unitBytes(unit string) (uint64, bool) {
	unit = strings.ToLower(unit)
	if unit == "b" {
		return 1, true
	}
	binary, decimal := uint64(1), uint64(1)
	for _, prefix := range []string{"k", "m", "g", "t", "p", "e"} {
		binary, decimal = binary*1024, decimal*1000
		switch unit {
		case prefix, prefix + "i", prefix + "ib":
			return binary, true
		case prefix + "b":
			return decimal, true
		}
	}
	return 0, false
}

// Size is a pflag.Value for ParseSize. Bytes is nil until the flag is given,
// unless it was set to a default.
type Size struct {
	Bytes *uint64
}

// Set implements pflag.Value.
func (s *Size) Set(value string) error {
	size, err := ParseSize(value)
	if err == nil {
		s.Bytes = &size
	}
	return err
}

func (s *Size) String() string {
	if s.Bytes == nil {
		return ""
	}
	return text.Bytes(*s.Bytes)
}

// Type implements pflag.Value.
func (*Size) Type() string { return "SIZE" }
