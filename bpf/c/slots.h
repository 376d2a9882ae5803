// Small tables in front of the map of address spaces. Every page fault on the host runs the memory hooks. Nearly all
// of those runs can return after reading one cache line here, with no lookup in the map.
#pragma once
#include "kernel.h"

enum { SLOT_BITS = 10 };

// No counter ever has this shared count, so a slot that holds it makes rss_stat handle every change.
#define IMPOSSIBLE_COUNT (1LL << 62)

// A slot stands for all address spaces whose mm has the same hash.
struct slot {
	// How many of them are tracked. If none is, the hooks have nothing to do.
	s32 spaces;
	// One of them is the owner. Its charges since its last record are summed here, in pages, and there is nothing
	// to report until they reach its step.
	s32 step;
	u64 owner;
	s64 charged;
	// The space whose counters were read last, and what shows that there is no need to read them again.
	u64 mm;
	union {
		s64 seen_counts[MM_COUNTERS]; // for rss_stat: their shared counts
		struct {
			s64 seen_rss; // for follow_change: the sum of those
			s64 to_peak;  // and the value of charged above which the space may be at a new peak
		};
	};
} __attribute__((aligned(64)));

struct slot slots[1 << SLOT_BITS];

static __always_inline struct slot *slot_of(u64 mm)
{
	u32 low;

	// The verifier allows no multiplication of a pointer. After a 32-bit move it treats the value as a number.
	asm volatile("%0 = %1" : "=w"(low) : "w"((u32)mm));
	u64 index = (low * 2654435761u) >> (32 - SLOT_BITS);
	barrier_var(index);
	return &slots[index & ((1 << SLOT_BITS) - 1)];
}

// A task that is tearing down an address space, and the physical pages that it has freed so far. See teardown.h.
struct teardown {
	u64 key; // from teardown_key
	s32 freed;
	bool is_tracked; // the address space is a tracked one, so no other task may take this entry
};

struct teardown teardowns[1 << SLOT_BITS];

// How many of them are tracked.
s64 tracked_teardowns;

// A task tears down an address space at each exec and at its exit, and each of those has a key of its own.
static __always_inline u64 teardown_key(struct task_struct *task) { return task->self_exec_id << 32 | (u32)task->pid; }

static __always_inline struct teardown *teardown_of(u64 key)
{
	barrier_var(key);
	return &teardowns[key & ((1 << SLOT_BITS) - 1)];
}
