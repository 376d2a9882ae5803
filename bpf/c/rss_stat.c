// The kernel changes an mm's counters through add_mm_counter and its variants, which fire rss_stat afterwards. The
// current task need not own the mm: reclaim and the OOM reaper change other processes' counters. So the space is
// found by the mm alone. This runs at almost every page fault on the host, and must return quickly.
#include "teardown.h"

static __always_inline u64 distance(u64 a, u64 b) { return a > b ? a - b : b - a; }

// Returns whether memory has changed enough for a record. A new high needs a smaller change, because with the large
// step alone, a sum over hundreds of small processes would be far too low. Private memory gets the smallest step,
// since it is part of the job's peak memory.
static __always_inline bool is_report_due(const struct space *space)
{
	const struct figures *now = &space->figures;

	return distance(now->rss, space->sent_rss) >= step || distance(now->private, space->sent_private) >= step ||
	       now->private >= space->sent_highest_private + larger(fine_step, space->sent_highest_private / 64) ||
	       now->rss >= space->sent_highest_rss + larger(4 * fine_step, space->sent_highest_rss / 16);
}

static __noinline void handle_change(struct mm_struct *mm, u64 member, struct slot *slot)
{
	u64 key = (u64)mm;
	struct space *space = bpf_map_lookup_elem(&spaces, &key);

	barrier_var(member);
	if (!space || member >= MM_COUNTERS)
		return;
	if (!mm->mm_users.counter) {
		handle_teardown(space, mm, member);
		return;
	}
	// The end of this space's teardown was missed, and a new mm has the same address.
	if (space->teardown_task) {
		drop_space(space);
		return;
	}

	struct counter *counter = &space->counters[member];
	s64 shared = shared_count(mm, member);
	bool small = is_small(space, member);
	if (small || shared != counter->shared) {
		update_counter(counter, shared, small);
		update_figures(space);
		if (is_report_due(space))
			send_memory(space, 0);
	}

	slot->mm = key;
#pragma unroll
	for (u32 i = 0; i < MM_COUNTERS; i++)
		slot->seen_counts[i] = is_small(space, i) ? IMPOSSIBLE_COUNT : space->counters[i].shared;
}

SEC("tp_btf/rss_stat")
int on_rss_stat(u64 *args)
{
	struct mm_struct *mm = (void *)args[0];
	struct slot *slot = slot_of((u64)mm);

	if (!slot->spaces)
		return 0;
	u64 member = args[1];
	barrier_var(member);
	if (member >= MM_COUNTERS)
		return 0;
	if (slot->mm != (u64)mm || slot->seen_counts[member] != shared_count(mm, member) || !mm->mm_users.counter)
		handle_change(mm, member, slot);
	return 0;
}
