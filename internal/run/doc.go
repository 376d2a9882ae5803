// Package run tracks one job from its start to its report.
//
// [Command] is `brood run`. It starts a command under a collector, which is the tracking engine in this process,
// the host's agent, or a private agent started through sudo. While the command runs, it forwards signals and
// enforces the [Guards]. Afterwards it closes the job, cleans up, and writes the outputs.
//
// [Adopt] and [Stop] are `brood job start` and `brood job stop`, which open and close a job on the host's agent.
package run
