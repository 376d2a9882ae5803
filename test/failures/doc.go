// Package failures tests what `brood run` says about a job that has failed, on the real kernel.
package failures
