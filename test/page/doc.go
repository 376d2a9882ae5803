// Package page tests a report's web page in a real browser. `make test-browsers` runs it.
package page
