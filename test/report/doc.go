// Package report tests `brood report` and `brood diff` from outside: their
// output and statuses, the JSON Schema, stored reports, and the web page.
package report
