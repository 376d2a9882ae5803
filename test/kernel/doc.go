// Package kernel holds black-box tests of `brood run` on the running kernel.
// Each runs a scenario from testdata/scenario, whose processes read the truth
// about themselves from /proc, and compares brood's report with that.
//
// `make test-kernels` also runs them on older kernels, together with the tests
// under the build tag "guest", which change the whole machine.
package kernel
