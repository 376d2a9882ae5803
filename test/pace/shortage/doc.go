// Package shortage tests why a job was short of CPU. That needs a machine on which nothing else runs, and cgroups of
// both versions, so the tests run in a guest of the kernel matrix.
package shortage
