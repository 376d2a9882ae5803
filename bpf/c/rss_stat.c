// rss_stat fires after every change to one of an mm's counters. The task that
// makes the change may be a stranger, as in reclaim, so only the mm says whose
// memory it is. This is the hot path of the whole host.
#include "teardown.h"

static __always_inline u64 distance(u64 a, u64 b) { return a > b ? a - b : b - a; }

// A new high gets a finer step: with the coarse one alone, a sum over hundreds
// of small processes would be far too low. Private memory is part of the headline,
// and gets the finest.
static __always_inline bool has_stepped(const struct space *space)
{
	const struct figures *now = &space->figures;

	return distance(now->rss, space->sent_rss) >= step || distance(now->private, space->sent_private) >= step ||
	       now->private >= space->sent_highest_private + larger(fine_step, space->sent_highest_private / 64) ||
	       now->rss >= space->sent_highest_rss + larger(4 * fine_step, space->sent_highest_rss / 16);
}

static __noinline void follow_change(struct mm_struct *mm, u64 member, struct slot *slot)
{
	u64 key = (u64)mm;
	struct space *space = bpf_map_lookup_elem(&spaces, &key);

	barrier_var(member);
	if (!space || member >= MM_COUNTERS)
		return;
	if (!mm->mm_users.counter) {
		follow_teardown(space, mm, member);
		return;
	}
	// The teardown's end was missed, and the mm's address is another's now.
	if (space->destroyer) {
		drop_space(space);
		return;
	}

	struct counter *counter = &space->counters[member];
	s64 shared = shared_count(mm, member);
	bool small = is_small(space, member);
	if (small || shared != counter->shared) {
		take(counter, shared, small);
		add_up(space);
		if (has_stepped(space))
			send_memory(space, 0);
	}

	slot->mm = key;
#pragma unroll
	for (u32 i = 0; i < MM_COUNTERS; i++)
		slot->quiet[i] = is_small(space, i) ? NEVER_QUIET : space->counters[i].shared;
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
	if (slot->mm != (u64)mm || slot->quiet[member] != shared_count(mm, member) || !mm->mm_users.counter)
		follow_change(mm, member, slot);
	return 0;
}
