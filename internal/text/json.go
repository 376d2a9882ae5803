package text

import (
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendSafeJSON appends encoded JSON to b, and escapes what encoding/json lets through but
// a terminal or a CI runner would interpret: DEL, C1 controls, bidirectional overrides, and the
// "##" that starts a runner's command. These occur only inside strings, so no value changes.
func AppendSafeJSON(b, encoded []byte) []byte {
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

// NewJSONEncoder returns an encoder whose output passes through AppendSafeJSON.
func NewJSONEncoder(w io.Writer) *json.Encoder { return json.NewEncoder(safeJSONWriter{w}) }

// WriteJSON writes a document as indented JSON, with the escapes of AppendSafeJSON.
func WriteJSON(w io.Writer, document any) error {
	encoder := NewJSONEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// safeJSONWriter relies on json.Encoder writing each value in one call.
type safeJSONWriter struct{ w io.Writer }

func (s safeJSONWriter) Write(encoded []byte) (int, error) {
	if _, err := s.w.Write(AppendSafeJSON(make([]byte, 0, len(encoded)), encoded)); err != nil {
		return 0, err
	}
	return len(encoded), nil
}
