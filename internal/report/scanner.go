package report

import (
	"reflect"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// scanner reads the values of one line of compact JSON. It takes only the forms that brood writes, and sets failed at
// any other. What it returns after that means nothing.
type scanner struct {
	line   []byte
	failed bool

	// One allocation for each figure would take longer than scanning it.
	sizes    slab[uint64]
	times    slab[Millis]
	strings  slab[string]
	integers slab[int]
	spans    slab[Span]
	unquoted []byte
}

// slab allocates many values at once.
type slab[T any] []T

// take returns a list of one value.
func (s *slab[T]) take() []T {
	if len(*s) == 0 {
		*s = make([]T, 128)
	}
	one := (*s)[:1:1]
	*s = (*s)[1:]
	return one
}

func (s *slab[T]) hold(value T) *T {
	held := &s.take()[0]
	*held = value
	return held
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

// digits appends the next digits to a number, and counts them.
func (s *scanner) digits(number uint64) (_ uint64, count int) {
	for _, c := range s.line {
		if c-'0' > 9 {
			break
		}
		number = 10*number + uint64(c-'0')
		count++
	}
	s.line = s.line[count:]
	return number, count
}

// maxDigits keeps a number exact as a float64.
const maxDigits = 15

// whole returns a number without a sign, and how many digits it has.
func (s *scanner) whole() (number uint64, count int) {
	line := s.line
	number, count = s.digits(0)
	if count == 0 || count > maxDigits || count > 1 && line[0] == '0' {
		s.failed = true
	}
	return number, count
}

func (s *scanner) unsigned() uint64 {
	number, _ := s.whole()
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
	number, count := s.whole()
	if !s.skip(".") {
		return Millis(number)
	}
	number, decimals := s.digits(number)
	if decimals == 0 || decimals >= len(powersOfTen) || count+decimals > maxDigits {
		s.failed = true
		return 0
	}
	return Millis(float64(number) / powersOfTen[decimals])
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
		switch c := line[i]; {
		case c > '"' && c < utf8.RuneSelf && c != '\\', c == ' ':
		case c == '\\':
			needsUnquoting = true
			i++
		case c != '"':
			needsUnquoting = true
		case needsUnquoting:
			var err error
			s.unquoted, err = jsontext.AppendUnquote(s.unquoted[:0], line[:i+1])
			s.line, s.failed = line[i+1:], s.failed || err != nil
			return string(s.unquoted)
		default:
			s.line = line[i+1:]
			return string(line[1:i])
		}
	}
	s.failed = true
	return ""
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
