// Package report tests `brood report` and `brood diff` from outside: their
// output and statuses, the JSON Schema, and stored reports.
package report
