package report

import (
	"encoding/json"
	"fmt"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// appendInert appends JSON, escaping what encoding/json lets through and a
// terminal or a CI runner would obey: DEL, C1 controls, bidirectional
// overrides, and the "##" that opens a runner's command. Only strings can hold
// any of them.
func appendInert(b, encoded []byte) []byte {
	for i := 0; i < len(encoded); {
		r, size := utf8.DecodeRune(encoded[i:])
		if r == '#' && i > 0 && encoded[i-1] == '#' || r > '~' && !unicode.IsPrint(r) {
			for _, unit := range utf16.AppendRune(nil, r) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		} else {
			b = append(b, encoded[i:i+size]...)
		}
		i += size
	}
	return b
}

// appendString appends s as a JSON string. Nearly all need no escape.
func appendString(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' || c == '#' || c == '<' || c == '>' || c == '&' {
			encoded, _ := json.Marshal(s) // a string cannot fail
			return appendInert(b, encoded)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}
