// Keeps one job from filling the ring for all. A job may have a multiple of the
// ring's free room waiting in it. So the busiest is held back first, and however
// many are busy, some room is left for one that is not.
#pragma once
#include "kernel.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

// Set by the loader.
const volatile u64 ring_bytes;

enum { JOBS = 1024 };

// Set by userspace: the number of the newest job. Processes of no job have the number 0.
u32 newest_job;

// Set by userspace once the ring has carried more than one job's records.
bool ring_is_shared;

// The bytes that each job has written. Userspace lowers them as it reads.
u32 backlogs[JOBS];

// The multiples. One busy job loses its long command lines when the ring is half
// full, and its records at eight ninths.
enum { FOR_COMMAND_LINES = 1, FOR_RECORDS = 8 };

__noinline int is_within_share(u32 job, u64 size, u64 multiple)
{
	u64 used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	u64 backlog = backlogs[job % JOBS];

	return (backlog < used ? backlog : used) + size <= multiple * (ring_bytes - used);
}

// Returns whether the job may write a record, and if so counts it.
__noinline int admit_record(u32 job, u64 size)
{
	if (ring_is_shared && !is_within_share(job, size, FOR_RECORDS))
		return false;
	__sync_fetch_and_add(&backlogs[job % JOBS], size + BPF_RINGBUF_HDR_SZ);
	return true;
}

// Records are built in the ring itself: from Linux 7.0 a hook can be
// preempted, which makes per-CPU scratch space unsafe.
static __always_inline void *try_reserve(u64 size, u32 job)
{
	return admit_record(job, size) ? bpf_ringbuf_reserve(&ring, size, 0) : NULL;
}

// So much of a command line or a title is never cut.
enum { SHORT_LINE = 256 };
