// Package harness tests the adapters of `brood init` with the real test harnesses:
// `make test-browsers`. Its tests need the tag "browsers", because they are slow.
package harness
