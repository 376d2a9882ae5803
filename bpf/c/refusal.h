// Reporting that the kernel has refused a resource to a process. A program can retry a million times a second, so most
// refusals are only counted. The first for each limit is sent, then one in each period, and one whenever the count has
// doubled. The exit record has the final counts.
#pragma once
#include "ring.h"

// A period is 2 to the power of this in nanoseconds, which is 67 ms.
enum { PERIOD_SHIFT = 26 };

struct refusal {
	struct identity process;
	u64 value;
	enum limit limit;
	enum flag flags;
	u32 total;
};

static __always_inline u64 resource_of(enum limit limit)
{
	return (limit >= LIMIT_OPEN_FILES) + (limit >= LIMIT_USER_TASKS) + (limit >= LIMIT_ADDRESS_SPACE);
}

static __always_inline bool was_refused_memory(const struct process *process)
{
	return process->refusals.sent_kinds >> 2 * LIMIT_ADDRESS_SPACE;
}

// Counts a refusal, and fills in its total. Returns whether to send it.
__noinline int count_refusal(struct refusal *refusal, struct refusals *counts)
{
	if (!refusal || !counts)
		return false;
	bool is_routine = refusal->flags & FLAG_ROUTINE, has_doubled = false;
	u64 resource = resource_of(refusal->limit);
	barrier_var(resource);
	if (resource >= RESOURCES)
		return false;
	if (!is_routine) {
		__sync_fetch_and_add(&counts->totals[resource], 1);
		refusal->total = counts->totals[resource];
		has_doubled = !(refusal->total & (refusal->total - 1));
	}
	u32 kind = 1 << (2 * refusal->limit + is_routine), period = bpf_ktime_get_boot_ns() >> PERIOD_SHIFT;
	if (!has_doubled && counts->sent_kinds & kind && counts->sent_at == period)
		return false;
	counts->sent_kinds |= kind;
	counts->sent_at = period;
	return true;
}

// Returns a record with room for so many more bytes, which must be a constant. It returns NULL if none is to be sent.
static __always_inline struct refusal_record *begin_refusal(struct refusal *refusal, struct process *process, u64 more)
{
	if (!count_refusal(refusal, &process->refusals))
		return NULL;
	struct refusal_record *record = reserve(sizeof *record + more, process->job, &process->account);
	if (!record)
		return NULL;
	record->header = header(KIND_REFUSAL, refusal->flags);
	record->process = refusal->process;
	record->value = refusal->value;
	record->limit = refusal->limit;
	record->total = refusal->total;
	return record;
}

__noinline int send_refusal(struct refusal *refusal, struct process *process)
{
	if (!refusal || !process)
		return 0;
	struct refusal_record *record = begin_refusal(refusal, process, 0);
	if (record)
		submit(record);
	return 0;
}
