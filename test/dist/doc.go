// Package dist tests the release: `make test-dist`. Its tests need the tag
// "dist", because they build brood for two architectures.
package dist
