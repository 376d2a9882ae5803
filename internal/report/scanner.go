package report

import (
	"encoding/binary"
	"reflect"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// scanner reads the values of one line of compact JSON. It takes only the forms that brood writes, and sets failed at
// any other. What it returns after that means nothing.
type scanner struct {
	line   []byte
	failed bool
	scannerMemory
	unquoted []byte
}

// hasRoomFor reports whether an entry with so much text keeps within the budget of [Read].
func hasRoomFor[T any](textBytes int) bool {
	return int(reflect.TypeFor[T]().Size()) <= structBytesPerByte*textBytes
}

// skip consumes the literal if it comes next.
func (s *scanner) skip(literal string) bool {
	if len(s.line) < len(literal) || string(s.line[:len(literal)]) != literal {
		return false
	}
	s.line = s.line[len(literal):]
	return true
}

func (s *scanner) expect(literal string) {
	if !s.skip(literal) {
		s.failed = true
	}
}

// digits appends the digits from a position on to a number, and returns where they end.
func digits(text []byte, from int, number uint64) (_ uint64, end int) {
	for end = from; end < len(text) && text[end]-'0' <= 9; end++ {
		number = 10*number + uint64(text[end]-'0')
	}
	return number, end
}

// maxDigits keeps a number exact as a float64.
const maxDigits = 15

// isWhole reports whether the text up to end is a number without a sign or a point.
func isWhole(text []byte, end int) bool {
	return end == 1 || 1 < end && end <= maxDigits && text[0] != '0'
}

func (s *scanner) unsigned() uint64 {
	number, end := digits(s.line, 0, 0)
	if !isWhole(s.line, end) {
		s.failed = true
	}
	s.line = s.line[end:]
	return number
}

func (s *scanner) signed() int64 {
	if s.skip("-") {
		return -int64(s.unsigned())
	}
	return int64(s.unsigned())
}

func (s *scanner) integer() int { return int(s.signed()) }

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6}

// millis gives the same result as strconv, because the quotient of two exact numbers is rounded correctly.
func (s *scanner) millis() Millis {
	line := s.line
	number, point := digits(line, 0, 0)
	if !isWhole(line, point) || point == len(line) {
		s.failed = true
		return 0
	}
	if line[point] != '.' {
		s.line = line[point:]
		return Millis(int64(number))
	}
	number, end := digits(line, point+1, number)
	decimals := end - point - 1
	if decimals == 0 || decimals >= len(powersOfTen) || point+decimals > maxDigits {
		s.failed = true
		return 0
	}
	s.line = line[end:]
	return Millis(float64(int64(number)) / powersOfTen[decimals])
}

func (s *scanner) boolean() bool {
	if s.skip("true") {
		return true
	}
	s.expect("false")
	return false
}

func (s *scanner) str() string {
	line := s.line
	if !s.skip(`"`) {
		s.failed = true
		return ""
	}
	needsUnquoting := false
	for i := 1; i < len(line); i++ {
		for i+8 < len(line) && isPlain(binary.LittleEndian.Uint64(line[i:])) {
			i += 8
		}
		for i+1 < len(line) && line[i] > '"' && line[i] < utf8.RuneSelf && line[i] != '\\' {
			i++
		}
		switch c := line[i]; {
		case c == '\\':
			needsUnquoting = true
			i++
		case c != '"':
			needsUnquoting = needsUnquoting || c < ' ' || c >= utf8.RuneSelf
		case needsUnquoting:
			var err error
			s.unquoted, err = jsontext.AppendUnquote(s.unquoted[:0], line[:i+1])
			s.line, s.failed = line[i+1:], s.failed || err != nil
			return s.newString(s.unquoted)
		default:
			s.line = line[i+1:]
			return s.newString(line[1:i])
		}
	}
	s.failed = true
	return ""
}

// isPlain reports whether eight bytes are ASCII without a control character, a quote or a backslash. Subtracting sets
// the high bit of a byte that is too low.
func isPlain(word uint64) bool {
	const each = 0x0101010101010101
	return (word|(word-' '*each)|((word^'"'*each)-each)|((word^'\\'*each)-each))&(0x80*each) == 0
}

// The methods below return nil for null.

func (s *scanner) maybeSize() *uint64 {
	if s.skip("null") {
		return nil
	}
	return s.sizes.hold(s.unsigned())
}

func (s *scanner) maybeMillis() *Millis {
	if s.skip("null") {
		return nil
	}
	return s.times.hold(s.millis())
}

func (s *scanner) maybeInteger() *int {
	if s.skip("null") {
		return nil
	}
	return s.integers.hold(s.integer())
}

func (s *scanner) maybeString() *string {
	if s.skip("null") {
		return nil
	}
	return s.strings.hold(s.str())
}
