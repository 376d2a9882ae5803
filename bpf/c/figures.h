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

// While a space is small, the parts of its counters are much of the total, and must be read even if the shared count
// has not moved. For a large one, the error of leaving that out is small in proportion.
enum { SMALL_PAGES = 1024 };

static __always_inline bool is_small(const struct space *space, u32 member)
{
	bool is_private = member == MM_ANONPAGES || member == MM_SWAPENTS;

	return is_private ? space->figures.private < SMALL_PAGES : space->figures.rss < 2 * SMALL_PAGES;
}

// Reads the counters that are known to have changed. With in_detail it also reads a small space's file pages.
__noinline int refresh_counters(struct space *space, bool in_detail)
{
	if (!space)
		return 0;
	s64 charged = charges_of(space);
	// Swapping moves pages between two counters. Their sum is right only if both are read.
	u64 is_stale = (charged - space->charged_at_reading) | space->figures.swap;

	space->charged_at_reading = charged;
	refresh_counter(&space->counters[MM_ANONPAGES], space->mm, MM_ANONPAGES, is_stale);
	refresh_counter(&space->counters[MM_FILEPAGES], space->mm, MM_FILEPAGES, in_detail & is_small(space, MM_FILEPAGES));
	refresh_counter(&space->counters[MM_SWAPENTS], space->mm, MM_SWAPENTS, space->figures.swap);
	refresh_counter(&space->counters[MM_SHMEMPAGES], space->mm, MM_SHMEMPAGES, false);
	update_figures(space);
	return 0;
}

// Counts pages that widen the job's range: those that a space has freed lazily, or added to a file without a name.
static __always_inline void add_doubt(struct space *space, s64 *figure, s64 pages)
{
	__sync_fetch_and_add(figure, pages);
	space->unsent_doubt += distance(pages, 0);
}
