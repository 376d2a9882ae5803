// Small tables in front of the map of address spaces. Every page fault on the host runs rss_stat and the charge hook.
// Nearly all of those runs can return after reading one cache line here, with no lookup in the map.
#pragma once
#include "kernel.h"

enum { SLOT_BITS = 10 };

// No counter ever has this shared count, so a slot that holds it makes rss_stat handle every change.
#define IMPOSSIBLE_COUNT (1LL << 62)

// A slot stands for all address spaces whose mm has the same hash.
struct slot {
	// How many of them are tracked. If none is, the hooks have nothing to do.
	s32 spaces;
	// How many of those are fork_related. The first becomes the owner: its charges are summed here, in pages,
	// until collect_charges moves them to its entry in the map.
	s32 fork_related;
	u64 owner;
	s64 charged;
	// The space that rss_stat looked up last, and its counters' shared counts at that time. There is nothing to
	// report for that space while they stay the same.
	u64 mm;
	s64 seen_counts[MM_COUNTERS];
} __attribute__((aligned(64)));

struct slot slots[1 << SLOT_BITS];

static __always_inline u64 hash_address(u64 address)
{
	u32 low;

	// The verifier allows no multiplication of a pointer. After a 32-bit move it treats the value as a number.
	asm volatile("%0 = %1" : "=w"(low) : "w"((u32)address));
	u64 index = (low * 2654435761u) >> (32 - SLOT_BITS);
	barrier_var(index);
	return index & ((1 << SLOT_BITS) - 1);
}

static __always_inline struct slot *slot_of(u64 mm) { return &slots[hash_address(mm)]; }

// A task that is tearing down an address space, and the physical pages that it has freed so far. See teardown.h.
struct teardown {
	u64 task;
	s64 freed;
};

struct teardown teardowns[1 << SLOT_BITS];

static __always_inline struct teardown *teardown_of(u64 task) { return &teardowns[hash_address(task)]; }
