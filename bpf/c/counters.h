// Exact readings of an address space's page counters.
//
// Since Linux 6.2 each is a percpu_counter: a shared count, into which a CPU
// folds its own part only once that reaches a batch of 32 pages or more. For a
// small process the parts are most of the figure, so they must be added.
#pragma once
#include "kernel.h"

enum { MAX_CPUS = 1024 };

// Set by the loader: one more than the highest online CPU.
const volatile u32 cpus;

// Set by calibrate: what turns a per-CPU pointer into an address.
u64 cpu_offsets[MAX_CPUS];

struct counter {
	s64 pages;
	s64 shared; // the shared count when pages was taken
	u64 parts;  // the per-CPU pointer to the parts; 0 before Linux 6.2
	u32 cpu;    // the CPU of the last change
	s32 others; // the parts of all other CPUs at that time
};

static __always_inline bool has_parts(void) { return !bpf_core_type_exists(struct mm_rss_stat); }

// CO-RE needs a constant index.
#define BY_MEMBER(member, READ) \
	((member) == MM_ANONPAGES ? READ(MM_ANONPAGES) : (member) == MM_FILEPAGES ? READ(MM_FILEPAGES) : \
	 (member) == MM_SWAPENTS ? READ(MM_SWAPENTS) : READ(MM_SHMEMPAGES))

// Inlining lets clang hoist a relocation above the check that says whether it
// exists. Only the hot path takes that risk, which the kernel matrix would show.
static __noinline s64 read_atomic(u64 mm, u64 member)
{
	s64 count = 0;

	bpf_probe_read_kernel(&count, sizeof count, (s64 *)(mm + bpf_core_field_offset(struct mm_struct___atomic, rss_stat)) + member);
	return count;
}

static __noinline s64 read_percpu(u64 mm, u64 member, struct counter *counter)
{
	struct percpu_counter *kernels = (void *)mm + bpf_core_field_offset(struct mm_struct, rss_stat) + member * bpf_core_type_size(struct percpu_counter);

	if (!counter->parts)
		counter->parts = (u64)BPF_CORE_READ(kernels, counters);
	return BPF_CORE_READ(kernels, count);
}

// For the hot path, which cannot afford a call.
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

// Every change fires rss_stat, so after a change on the same CPU as the last one,
// with no fold, the other CPUs' parts still hold.
static __always_inline void take(struct counter *counter, s64 shared, bool only_this_cpu_changed)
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

// Takes the counter with no help from what it held.
__noinline int take_anew(struct counter *counter, u64 mm, u64 member)
{
	if (counter)
		take(counter, has_parts() ? read_percpu(mm, member, counter) : read_atomic(mm, member), false);
	return 0;
}
