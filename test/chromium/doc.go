// Package chromium tests the built brood with real Chromium: `make test-browsers`.
// Its tests need the tag "browsers", because they are slow.
package chromium
