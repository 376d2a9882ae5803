// Package reap ends processes and removes profiles, as package leak has decided.
// It is the only code in brood that signals other people's processes or deletes
// their files. In doubt it does neither, and says why.
//
// [Cleanup.Run] cleans up after a job, and [Run] after everybody on a host. Both
// end processes with [Kill], and remove directories with [Profiles.Remove].
package reap
