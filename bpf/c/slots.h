// A small table in front of the map of spaces. Every page fault of the host runs
// rss_stat and the charge hook, and one cache line of this table settles nearly all of them.
#pragma once
#include "kernel.h"

enum { SLOT_BITS = 10 };

// No counter's shared count is ever this.
#define NEVER_QUIET (1LL << 62)

struct slot {
	// How many tracked spaces hash here. At 0, a fault is nobody's that we know.
	s32 spaces;
	// How many of those are related. The first to come is the owner, whose charges
	// are summed here in pages, until they are moved to its entry.
	s32 related;
	u64 owner;
	s64 charged;
	// The last of them to be looked up. While a counter's shared count is still
	// its quiet one, that space has nothing new to tell.
	u64 mm;
	s64 quiet[MM_COUNTERS];
} __attribute__((aligned(64)));

struct slot slots[1 << SLOT_BITS];

static __always_inline u64 hash_address(u64 address)
{
	u32 low;

	// A 32-bit move is the one way for the verifier to see a pointer as a number.
	asm volatile("%0 = %1" : "=w"(low) : "w"((u32)address));
	u64 index = (low * 2654435761u) >> (32 - SLOT_BITS);
	barrier_var(index);
	return index & ((1 << SLOT_BITS) - 1);
}

static __always_inline struct slot *slot_of(u64 mm) { return &slots[hash_address(mm)]; }

// A task that is tearing down a space, and the physical pages that it has freed.
struct teardown {
	u64 task;
	s64 freed;
};

struct teardown teardowns[1 << SLOT_BITS];

static __always_inline struct teardown *teardown_of(u64 task) { return &teardowns[hash_address(task)]; }
