package procfs

import (
	"os"
	"testing"
)

func benchmarkParser[T any](b *testing.B, name string, parse func([]byte) (T, error)) {
	data, err := os.ReadFile("/proc/self/" + name)
	must(b, err)
	b.ReportAllocs()
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := parse(data); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkParseStat(b *testing.B)   { benchmarkParser(b, "stat", statParser(os.Getpid())) }
func BenchmarkParseStatus(b *testing.B) { benchmarkParser(b, "status", parseStatus) }
func BenchmarkParseMemory(b *testing.B) { benchmarkParser(b, "status", parseMemory) }
func BenchmarkParsePSS(b *testing.B)    { benchmarkParser(b, "smaps_rollup", parsePSS) }

func BenchmarkTreeOf500(b *testing.B) {
	for range 499 {
		start(b, "sleep", "600")
	}
	b.ReportAllocs()
	for b.Loop() {
		tree, err := Default().Tree(Member{PID: os.Getpid()}, Options{})
		if err != nil || len(tree.Members) != 500 {
			b.Fatalf("%d members, %v", len(tree.Members), err)
		}
	}
}
