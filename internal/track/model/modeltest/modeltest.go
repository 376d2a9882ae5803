// Package modeltest holds what the property tests of the model and its subpackages share.
package modeltest

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// CheckSeeded runs a quick property test with a fixed seed. The flags of rapid override its defaults.
func CheckSeeded(t *testing.T, property func(*rapid.T)) {
	defaults := map[string]string{"seed": "1", "checks": "300", "steps": "80", "nofailfile": "true"}
	for name, value := range defaults {
		if f := flag.Lookup("rapid." + name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	rapid.Check(t, property)
}
