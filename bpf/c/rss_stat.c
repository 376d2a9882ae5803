// rss_stat fires after every change to one of an mm's counters. The task that
// makes the change may be a stranger, as in reclaim, so only the mm says whose
// memory it is. This is the hot path of the whole host.
#include "space.h"

// Set by the loader, in pages.
const volatile u64 step, fine_step;

static __always_inline u64 distance(u64 a, u64 b) { return a > b ? a - b : b - a; }

static __always_inline u64 larger(u64 a, u64 b) { return a > b ? a : b; }

// A new high gets a finer step: with the coarse one alone, a sum over hundreds
// of small processes would be far too low. Private memory is the headline, and
// gets the finest.
static __always_inline bool has_stepped(const struct space *space)
{
	const struct figures *now = &space->figures;

	return distance(now->rss, space->sent_rss) >= step || distance(now->private, space->sent_private) >= step ||
	       now->private >= space->sent_highest_private + larger(fine_step, space->sent_highest_private / 64) ||
	       now->rss >= space->sent_highest_rss + larger(4 * fine_step, space->sent_highest_rss / 16);
}

static __noinline void send_memory(struct space *space, enum flag flags)
{
	space->sent_rss = space->figures.rss;
	space->sent_private = space->figures.private;
	space->sent_highest_rss = larger(space->sent_highest_rss, space->sent_rss);
	space->sent_highest_private = larger(space->sent_highest_private, space->sent_private);

	struct memory_record *record = reserve(sizeof *record, &space->account);
	if (!record)
		return;
	record->header = header(KIND_MEMORY, flags);
	record->figures = space->figures;
	submit(record);
}

// A small figure is read exactly at every change. For a large one, the error of
// waiting for the next fold is small, and waiting is nearly free.
enum { SMALL_PAGES = 1024 };

static __always_inline bool is_small(const struct space *space, u32 member)
{
	bool is_private = member == MM_ANONPAGES || member == MM_SWAPENTS;

	return is_private ? space->figures.private < SMALL_PAGES : space->figures.rss < 2 * SMALL_PAGES;
}

static __noinline void follow_change(struct mm_struct *mm, u64 member, struct slot *slot)
{
	u64 key = (u64)mm;
	struct space *space = bpf_map_lookup_elem(&spaces, &key);

	barrier_var(member);
	if (!space || member >= MM_COUNTERS)
		return;
	// The first change with no user left is the start of the teardown. Only this
	// member has shrunk so far, and its figure from before is kept.
	if (!mm->mm_users.counter) {
		retake(space, mm, member);
		send_memory(space, FLAG_ENDED);
		drop_space(key);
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
