// When the figures of an address space are read again, and when they are worth a record.
#pragma once
#include "space.h"

static __always_inline u64 distance(s64 a, s64 b) { return a > b ? a - b : b - a; }

// Userspace knows a space's private memory to within figures.step, and widens the job's range by that. So the step is
// a small part of what the space has allocated. That also keeps down the records of a space that frees as fast as it
// allocates.
static __always_inline u64 next_step(const struct space *space)
{
	u64 part = space->allocated / 128;

	if (space->allocated < 8 * fine_step)
		return first_step();
	return larger(fine_step, part < step / 2 ? part : step / 2);
}

// A new high of RSS needs a smaller change, because with the large step alone, a sum over hundreds of small processes
// would be far too low.
static __always_inline bool is_report_due(const struct space *space)
{
	const struct figures *now = &space->figures;

	return distance(charges_of(space), space->sent_charged) >= now->step ||
	       distance(now->private, space->sent_private) >= now->step || space->unsent_doubt >= now->step ||
	       distance(now->rss, space->sent_rss) >= step ||
	       now->rss >= space->sent_highest_rss + larger(4 * fine_step, space->sent_highest_rss / 16);
}

__noinline int send_memory(struct space *space, enum flag flags)
{
	if (!space)
		return 0;
	struct figures *figures = &space->figures;
	s64 by_charges = charges_of(space) - space->sent_charged, by_counters = figures->private - space->sent_private;
	s64 growth = by_charges > by_counters ? by_charges : by_counters;

	note_growth(growth);
	if (growth > 0)
		space->allocated += growth;
	figures->step = next_step(space);
	collect_charges(space);
	space->sent_charged = figures->charged;
	space->sent_rss = figures->rss;
	space->sent_private = figures->private;
	space->sent_highest_rss = larger(space->sent_highest_rss, figures->rss);
	space->unsent_doubt = 0;

	struct memory_record *record = reserve(sizeof *record, space->job, &space->account);
	if (!record)
		return 0;
	record->header = header(KIND_MEMORY, flags);
	record->figures = *figures;
	submit(record);
	return 0;
}

__noinline int send_memory_if_due(struct space *space)
{
	if (space && is_report_due(space))
		send_memory(space, 0);
	return 0;
}

static __always_inline bool is_in_use(const struct space *space) { return space->processes > 0 && !space->teardown_key; }

enum scope { ONLY_PRIVATE, ALL_COUNTERS, IN_DETAIL };

// Reads the counters that are known to have changed. IN_DETAIL always reads a small space's file pages.
__noinline int refresh_counters(struct space *space, enum scope scope)
{
	if (!space)
		return 0;
	struct counter *counters = space->counters;
	s64 charged = charges_of(space);

	// Swapping moves pages between two counters. Their sum is right only if both are read.
	refresh_counter(&counters[MM_SWAPENTS], space->mm, MM_SWAPENTS, space->figures.swap);
	refresh_counter(&counters[MM_ANONPAGES], space->mm, MM_ANONPAGES,
			(charged - space->charged_at_reading) | counters[MM_SWAPENTS].pages);
	space->charged_at_reading = charged;
	if (scope != ONLY_PRIVATE) {
		refresh_counter(&counters[MM_FILEPAGES], space->mm, MM_FILEPAGES,
				(scope == IN_DETAIL) & is_small(space, MM_FILEPAGES));
		refresh_counter(&counters[MM_SHMEMPAGES], space->mm, MM_SHMEMPAGES, false);
	}
	update_figures(space);
	return 0;
}

// The sum of the shared counts is off by up to a batch for each CPU and counter, so a smaller change says little.
enum { RSS_TOLERANCE = 64 };

// Runs at a sign that a space may have changed, where there is no rss_stat. Nearly all runs end at the slot.
static __always_inline void follow_change(struct mm_struct *mm, bool may_shrink)
{
	u64 key = (u64)mm;
	struct slot *slot = slot_of(key);

	if (!slot->spaces || !mm)
		return;
	s64 rss = shared_count(mm, MM_ANONPAGES) + shared_count(mm, MM_FILEPAGES) + shared_count(mm, MM_SHMEMPAGES);
	bool is_owner = slot->owner == key;
	if (is_owner && slot->mm == key && distance(rss, slot->seen_rss) < RSS_TOLERANCE &&
	    !(may_shrink && slot->charged > slot->to_peak))
		return;
	struct space *space = bpf_map_lookup_elem(&spaces, &key);
	if (!space)
		return;
	// The end of this space's teardown was missed, and a new mm has the same address.
	if (space->teardown_key) {
		drop_space(space);
		return;
	}
	if (space->processes <= 0)
		return;
	refresh_counters(space, may_shrink ? IN_DETAIL : ALL_COUNTERS);
	send_memory_if_due(space);
	if (is_owner) {
		slot->mm = key;
		slot->seen_rss = rss;
		slot->to_peak = slot->charged + pages_to_peak(space);
	}
}

// Counts pages that widen the job's range: those that a space has freed lazily, or added to a file without a name.
static __always_inline void add_doubt(struct space *space, s64 *figure, s64 pages)
{
	__sync_fetch_and_add(figure, pages);
	space->unsent_doubt += distance(pages, 0);
}
