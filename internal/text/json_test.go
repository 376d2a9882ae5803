package text_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/brood/brood/internal/text"
)

func TestJSONEncoderEscapesTerminalAndRunnerCommands(t *testing.T) {
	const many = 100_000 // This exceeds any buffer, so the test fails if a value is written in parts.
	for name, want := range map[string]string{
		"naïve 検査 #1":             `"naïve 検査 #1"`,
		"##[error]x":              `"#\u0023[error]x"`,
		"a\n::error::x":           `"a\n::error::x"`,
		"\x1b\x7f\u009b\u202e":    `"\u001b\u007f\u009b\u202e"`,
		"\U000e0001":              `"\udb40\udc01"`,
		strings.Repeat("#", many): `"#` + strings.Repeat(`\u0023`, many-1) + `"`,
	} {
		var out strings.Builder
		if err := text.NewJSONEncoder(&out).Encode(name); err != nil || out.String() != want+"\n" {
			t.Errorf("%.40q gave %.80s, %v; want %.80s", name, out.String(), err, want)
		}
		var back string
		if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != name {
			t.Errorf("%.40q reads back as %.40q, %v", name, back, err)
		}
	}
}
