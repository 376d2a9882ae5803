// Exact readings of the page counters of an address space.
//
// From Linux 6.2 each counter is a percpu_counter. That has a shared count, and a part for each CPU. A CPU moves its
// part to the shared count only when the part reaches a batch of 32 pages or more. For a small process the parts are
// most of the total, so they must be added. Before 6.2 each thread has such a part, for up to 64 page faults.
#pragma once
#include "kernel.h"

enum { MAX_CPUS = 1024 };

// Set by the loader: one more than the highest online CPU.
const volatile u32 cpus;

// Set by calibrate: for each CPU, the offset that turns a per-CPU pointer into an address.
u64 cpu_offsets[MAX_CPUS];

// The last reading of one of the kernel's counters.
struct counter {
	s64 pages;
	s64 shared; // the shared count at that reading
	u64 parts;  // the per-CPU pointer to the parts, or 0 before Linux 6.2
	u32 cpu;    // the CPU that made the reading
	s32 others; // the sum of all other CPUs' parts
};

static __always_inline bool has_parts(void) { return !bpf_core_type_exists(struct mm_rss_stat); }

// CO-RE needs a constant index.
#define BY_MEMBER(member, READ) \
	((member) == MM_ANONPAGES ? READ(MM_ANONPAGES) : (member) == MM_FILEPAGES ? READ(MM_FILEPAGES) : \
	 (member) == MM_SWAPENTS ? READ(MM_SWAPENTS) : READ(MM_SHMEMPAGES))

// Only one of the next two functions fits a given kernel. They must not be inlined, or clang may move a relocation
// above the check that its field exists, and the program would not load. shared_count takes that risk for speed, and
// the kernel tests would show a failure.
static __noinline s64 read_atomic(u64 mm, u64 member)
{
	s64 count = 0;
	s64 *counts = (s64 *)(mm + bpf_core_field_offset(struct mm_struct___atomic, rss_stat));

	bpf_probe_read_kernel(&count, sizeof count, counts + member);
	return count;
}

static __noinline s64 read_percpu(u64 mm, u64 member, struct counter *counter)
{
	void *first = (void *)mm + bpf_core_field_offset(struct mm_struct, rss_stat);
	struct percpu_counter *percpu = first + member * bpf_core_type_size(struct percpu_counter);

	if (!counter->parts)
		counter->parts = (u64)BPF_CORE_READ(percpu, counters);
	return BPF_CORE_READ(percpu, count);
}

// Returns a counter's shared count. It is inlined because rss_stat calls it at almost every page fault.
static __always_inline s64 shared_count(struct mm_struct *mm, u32 member)
{
#define PERCPU_COUNT(i) mm->rss_stat[i].count
	return has_parts() ? BY_MEMBER(member, PERCPU_COUNT) : read_atomic((u64)mm, member);
}

static __always_inline s32 part_of(u64 parts, u32 cpu)
{
	s32 part = 0;

	if (cpu < MAX_CPUS && cpu_offsets[cpu])
		bpf_probe_read_kernel(&part, sizeof part, (void *)(parts + cpu_offsets[cpu]));
	return part;
}

__noinline int parts_of_others(u64 parts, u32 this_cpu)
{
	int sum = 0;

	for (u32 cpu = 0; cpu < cpus && cpu < MAX_CPUS; cpu++)
		sum += part_of(parts, cpu == this_cpu ? MAX_CPUS : cpu);
	return sum;
}

// Updates a reading from the current shared count. Summing all CPUs' parts is slow, and can often be skipped: every
// change fires rss_stat, so if this change is on the same CPU as the last one and the shared count has not moved, the
// other CPUs' parts are as they were.
static __always_inline void update_counter(struct counter *counter, s64 shared, bool only_this_cpu_changed)
{
	s64 pages = shared;

	if (has_parts()) {
		u32 cpu = bpf_get_smp_processor_id();
		if (!only_this_cpu_changed || cpu != counter->cpu || shared != counter->shared) {
			counter->others = parts_of_others(counter->parts, cpu);
			counter->cpu = cpu;
		}
		pages += counter->others + part_of(counter->parts, cpu);
	}
	counter->shared = shared;
	counter->pages = pages > 0 ? pages : 0;
}

enum { MAX_THREADS = 256 };

// This is a function of its own so that its test does not multiply the paths that the verifier follows.
__noinline int part_of_thread(u64 thread, u64 except_thread)
{
	if (!bpf_core_field_exists(struct task_struct___cached, rss_stat) || thread == except_thread)
		return 0;
	return BPF_CORE_READ((struct task_struct___cached *)thread, rss_stat.count[MM_ANONPAGES]);
}

// Returns the anonymous pages that the threads of an mm have not handed in yet, but for one thread.
__noinline int parts_of_threads(u64 mm, u64 except_thread)
{
	if (has_parts() || !bpf_core_field_exists(struct mm_struct, owner))
		return 0;
	struct signal_struct *signal = BPF_CORE_READ((struct mm_struct *)mm, owner, signal);
	void *head = (void *)signal + bpf_core_field_offset(signal->thread_head);
	struct list_head *node = BPF_CORE_READ(signal, thread_head.next);
	int sum = 0;

#pragma nounroll
	for (int i = 0; i < MAX_THREADS && node && node != head; i++) {
		sum += part_of_thread((u64)node - bpf_core_field_offset(struct task_struct, thread_node), except_thread);
		node = BPF_CORE_READ(node, next);
	}
	return sum;
}

// Completes a reading of the anonymous counter before Linux 6.2.
static __always_inline void add_parts_of_threads(struct counter *counter, u64 mm, u64 except_thread)
{
	if (has_parts())
		return;
	s64 pages = counter->shared + parts_of_threads(mm, except_thread);
	counter->pages = pages > 0 ? pages : 0;
}

// Reads a counter again if its shared count has moved, or if forced.
__noinline int refresh_counter(struct counter *counter, u64 mm, u64 member, bool forced)
{
	if (!counter)
		return 0;
	s64 shared = has_parts() ? read_percpu(mm, member, counter) : read_atomic(mm, member);
	if (!forced && shared == counter->shared)
		return 0;
	update_counter(counter, shared, false);
	if (member == MM_ANONPAGES)
		add_parts_of_threads(counter, mm, 0);
	return 0;
}

static __always_inline void read_counter(struct counter *counter, u64 mm, u64 member)
{
	refresh_counter(counter, mm, member, true);
}

static __always_inline bool has_users(u64 mm) { return BPF_CORE_READ((struct mm_struct *)mm, mm_users.counter); }
