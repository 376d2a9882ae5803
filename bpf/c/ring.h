// The way to userspace, and the counts of what did not get there.
#pragma once
#include "backlog.h"
#include "process.h"

// In the order of event.Cause.
enum cause { RING_FULL, MAP_FULL, RUN_SKIPPED, CAUSES };

struct losses {
	u64 by_cause[CAUSES];
};

// Losses by account, so that only the loser's job is marked. While the ring is
// full no birth is announced, so no new accounts appear.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 4096);
	__type(key, struct identity);
	__type(value, struct losses);
} losers SEC(".maps");

struct losses unaccounted;
u64 lost_total;

__noinline int lose(const struct identity *account, u64 cause)
{
	if (!account)
		return 0;
	struct identity key = *account;
	struct losses none = {};

	bpf_map_update_elem(&losers, &key, &none, BPF_NOEXIST);
	struct losses *losses = bpf_map_lookup_elem(&losers, &key);
	if (!losses)
		losses = &unaccounted;
	barrier_var(cause);
	if (cause < CAUSES)
		__sync_fetch_and_add(&losses->by_cause[cause], 1);
	__sync_fetch_and_add(&lost_total, 1);

	// Userspace may have forgotten the process by the time it reads the counts.
	struct process *process = find_process(&key);
	if (process)
		process->lossy = true;
	return 0;
}

static __always_inline struct header header(enum kind kind, enum flag flags)
{
	return (struct header){.kind = kind, .flags = flags, .time = bpf_ktime_get_boot_ns()};
}

static __always_inline void *reserve(u64 size, u32 job, const struct identity *account)
{
	void *record = try_reserve(size, job);

	if (!record)
		lose(account, RING_FULL);
	return record;
}

// The pages by which tracked processes have grown. It never falls.
u64 grown;

static __always_inline void note_growth(s64 pages)
{
	if (pages > 0)
		__sync_fetch_and_add(&grown, pages);
}

// Set by the reader before it waits: the backlog, and the value of grown, from
// which it is to be woken.
u64 wake_bytes, wake_grown;

static __always_inline void submit(void *record)
{
	if (bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) < wake_bytes && grown < wake_grown) {
		bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
		return;
	}
	wake_bytes = wake_grown = -1; // once is enough
	bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
}
