// Sending records to userspace, and counting those that are lost.
#pragma once
#include "backlog.h"
#include "process.h"

// Returns the share of the ring for the processes of no job. Among chosen trees, the first job has the number 0.
static __always_inline u32 outsiders_share(void) { return follow_host ? 0 : JOBS - 1; }

// The order must match event.Cause.
enum cause { RING_FULL, MAP_FULL, RUN_SKIPPED, CAUSES };

struct losses {
	u64 by_cause[CAUSES];
};

// Losses are counted for each account (see struct process), so that only the jobs that lost records become
// incomplete. No new accounts appear while the ring is full, since each needs the record of a birth.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 4096);
	__type(key, struct identity);
	__type(value, struct losses);
} account_losses SEC(".maps");

struct losses unaccounted; // those for which the map above had no room
u64 lost_total;            // lets userspace skip the map while nothing has changed

__noinline int count_loss(const struct identity *account, u64 cause)
{
	if (!account)
		return 0;
	struct identity key = *account;
	struct losses none = {};

	bpf_map_update_elem(&account_losses, &key, &none, BPF_NOEXIST);
	struct losses *losses = bpf_map_lookup_elem(&account_losses, &key);
	if (!losses)
		losses = &unaccounted;
	barrier_var(cause);
	if (cause < CAUSES)
		__sync_fetch_and_add(&losses->by_cause[cause], 1);
	__sync_fetch_and_add(&lost_total, 1);

	// Userspace may see the exit before it reads the counts, so the exit record carries a flag too.
	struct process *process = find_process(&key);
	if (process)
		process->lossy = true;
	return 0;
}

static __always_inline struct header header(enum kind kind, enum flag flags)
{
	return (struct header){.kind = kind, .flags = flags, .time = bpf_ktime_get_boot_ns()};
}

// Like try_reserve, but counts a loss if it returns NULL.
static __always_inline void *reserve(u64 size, u32 job, const struct identity *account)
{
	void *record = try_reserve(size, job);

	if (!record)
		count_loss(account, RING_FULL);
	return record;
}

// The total number of pages by which tracked processes have grown. It never falls.
u64 grown;

static __always_inline void note_growth(s64 pages)
{
	if (pages > 0)
		__sync_fetch_and_add(&grown, pages);
}

// Set by userspace before it waits. It is woken when the ring has wake_bytes unread, or grown reaches wake_grown.
u64 wake_bytes, wake_grown;

static __always_inline void submit(void *record)
{
	if (bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) < wake_bytes && grown < wake_grown) {
		bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
		return;
	}
	wake_bytes = wake_grown = -1; // Wake the reader only once for each wait.
	bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
}
