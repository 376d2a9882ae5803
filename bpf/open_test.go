package bpf

import (
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func BenchmarkOpenAndClose(b *testing.B) {
	testkit.NeedRoot(b)
	for b.Loop() {
		s, err := Open(Options{})
		if err != nil {
			b.Fatal(err)
		}
		if err := s.Close(); err != nil {
			b.Fatal(err)
		}
	}
}
