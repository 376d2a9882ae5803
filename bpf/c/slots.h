// A small table in front of the map of spaces. Every page fault of the host runs
// rss_stat, and one cache line of this table settles nearly all of them.
#pragma once
#include "kernel.h"

enum { SLOT_BITS = 10 };

// No counter's shared count is ever this.
#define NEVER_QUIET (1LL << 62)

struct slot {
	// How many tracked spaces hash here. At 0, a fault is nobody's that we know.
	s64 spaces;
	// The last of them to be looked up. While a counter's shared count is still
	// its quiet one, that space has nothing new to tell.
	u64 mm;
	s64 quiet[MM_COUNTERS];
} __attribute__((aligned(64)));

struct slot slots[1 << SLOT_BITS];

static __always_inline struct slot *slot_of(u64 mm)
{
	u32 low;

	// A 32-bit move is the one way for the verifier to see a pointer as a number.
	asm volatile("%0 = %1" : "=w"(low) : "w"((u32)mm));
	u64 index = (low * 2654435761u) >> (32 - SLOT_BITS);
	barrier_var(index);
	return &slots[index & ((1 << SLOT_BITS) - 1)];
}
