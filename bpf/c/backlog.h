// The ring buffer, and the rule that keeps one job from filling it for all others.
//
// A job's backlog is the bytes that it has written and userspace has not read. The backlog may be at most a multiple
// of the ring's free room. So the busiest job is limited first, and however many jobs are busy, some room is left for
// a quiet one.
#pragma once
#include "kernel.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

// Set by the loader: the size of the ring.
const volatile u64 ring_bytes;

enum { JOBS = 1024 };

// Set by userspace: the number of the newest job. Processes of no job have the number 0.
u32 newest_job;

// Set by userspace once the ring has carried more than one job's records.
bool ring_is_shared;

// The backlog of each job. The programs raise it, and userspace lowers it as it reads.
u32 backlogs[JOBS];

// The multiples of the free room. With one busy job, its long command lines are cut when the ring is half full, and
// its records are dropped when the ring is eight ninths full.
enum { FOR_COMMAND_LINES = 1, FOR_RECORDS = 8 };

__noinline int is_within_share(u32 job, u64 size, u64 multiple)
{
	u64 used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
	u64 backlog = backlogs[job % JOBS];

	return (backlog < used ? backlog : used) + size <= multiple * (ring_bytes - used);
}

// Returns whether the job may write a record of this size, and if so adds it to the backlog.
__noinline int admit_record(u32 job, u64 size)
{
	if (ring_is_shared && !is_within_share(job, size, FOR_RECORDS))
		return false;
	__sync_fetch_and_add(&backlogs[job % JOBS], size + BPF_RINGBUF_HDR_SZ);
	return true;
}

// Returns room for a record, or NULL. Records are built in the ring itself, because from Linux 7.0 a hook can be
// preempted, which makes per-CPU scratch space unsafe.
static __always_inline void *try_reserve(u64 size, u32 job)
{
	return admit_record(job, size) ? bpf_ringbuf_reserve(&ring, size, 0) : NULL;
}

// This many bytes of a command line or a title are never cut.
enum { SHORT_LINE = 256 };
