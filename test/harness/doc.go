// Package harness tests the adapters of `brood init`, Go and cargo nextest with the real tools:
// `make test-browsers`. Its tests need the tag "browsers", because they are slow.
package harness
