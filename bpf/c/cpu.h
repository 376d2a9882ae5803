// Reading a process's CPU time, and the time for which its threads have waited for a CPU. The scheduler keeps both for
// each thread, so no hook on it is needed. A reading adds up the threads in the process's list. dying.h reports the
// threads that have left that list.
#pragma once
#include "ring.h"

// Without CONFIG_SCHED_INFO the kernel keeps no waiting time.
static __always_inline bool has_waits(void) { return bpf_core_field_exists(struct sched_info, run_delay); }

static __noinline u64 finished_waits(struct task_struct *thread)
{
	return BPF_CORE_READ(thread, sched_info.run_delay);
}

static __noinline u64 queued_since(struct task_struct *thread)
{
	return BPF_CORE_READ(thread, sched_info.last_queued);
}

// Returns the scheduler's clock as of its last update on this CPU.
static __noinline u64 scheduler_clock(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();

	return BPF_CORE_READ(task, se.cfs_rq, rq, clock);
}

struct thread_walk {
	u64 node, head;
	u64 clock; // 0 if it is unknown
	struct cpu_figures sum;
};

// Adds one thread, and returns false if there was none left.
__noinline int add_thread(struct thread_walk *walk)
{
	if (!walk || !walk->node || walk->node == walk->head)
		return false;
	struct task_struct *thread = (void *)walk->node - bpf_core_field_offset(struct task_struct, thread_node);

	walk->node = (u64)BPF_CORE_READ(thread, thread_node.next);
	walk->sum.threads++;
	walk->sum.run += BPF_CORE_READ(thread, se.sum_exec_runtime);
	if (!has_waits())
		return true;
	walk->sum.wait += finished_waits(thread);

	// The kernel adds a wait only when it ends, which can take most of a second.
	u64 since = queued_since(thread);
	if (!since || since >= walk->clock)
		return true;
	if (BPF_CORE_READ(thread, __state) == TASK_RUNNING) {
		walk->sum.wait += walk->clock - since;
	} else {
		// From Linux 6.12, a thread that is moved to another CPU just after it has fallen asleep looks queued.
		// The kernel will add its whole sleep to its waits.
		walk->sum.false_wait += walk->clock - since;
		walk->sum.false_waiters++;
	}
	return true;
}

// The verifier follows every round of a loop, but checks a global function only once. So three short loops, each in a
// function of its own, reach 13,824 threads for the price of 72. Calls may nest 8 deep, and these take most of that.
enum { ROUNDS = 24 };

#define REPEAT(step, walk) ({                                                  \
	int i = 0;                                                             \
	_Pragma("nounroll") while (i < ROUNDS && step(walk))                   \
		i++;                                                           \
	i == ROUNDS;                                                           \
})

__noinline int add_some_threads(struct thread_walk *walk) { return REPEAT(add_thread, walk); }
__noinline int add_many_threads(struct thread_walk *walk) { return REPEAT(add_some_threads, walk); }

// Fills in a zeroed walk. Its sum has no threads if the process is gone.
__noinline int read_cpu(struct thread_walk *walk, const struct process *process)
{
	if (!walk || !process)
		return 0;
	struct signal_struct *signal = (void *)process->signal;

	// The kernel adds a thread to this sum and then takes it off the list, under a lock whose first word is odd
	// meanwhile. So a thread can be missed until the next reading, but is never counted twice.
	u64 released = BPF_CORE_READ(signal, sum_sched_runtime);
	u32 sequence = 0;
	bpf_probe_read_kernel(&sequence, sizeof sequence, __builtin_preserve_access_index(&signal->stats_lock));
	walk->sum.released = sequence & 1 ? 0 : released;
	walk->head = process->signal + bpf_core_field_offset(signal->thread_head);
	walk->node = (u64)BPF_CORE_READ(signal, thread_head.next);

	// If the exit hook was skipped, the memory may be another process's by now.
	struct task_struct *first = (void *)walk->node - bpf_core_field_offset(struct task_struct, thread_node);
	if (BPF_CORE_READ(first, start_boottime) != process->start)
		return 0;
	if (bpf_core_field_exists(struct cfs_rq, rq))
		walk->clock = scheduler_clock();
	return REPEAT(add_many_threads, walk);
}

enum { IF_CHANGED, ALWAYS };

// Sends a reading of the process that has this PID, if it is tracked. Returns the number of its threads.
__noinline int send_cpu(u32 pid, int when)
{
	struct process *process = bpf_map_lookup_elem(&processes, &pid);
	struct thread_walk walk = {};

	if (!process)
		return 0;
	read_cpu(&walk, process);
	u64 checksum = walk.sum.run + walk.sum.wait + walk.sum.false_waiters;
	if (!walk.sum.threads || (when == IF_CHANGED && checksum == process->cpu_checksum))
		return walk.sum.threads;

	// A reading has totals, so one that finds no room is made up for by the next.
	struct cpu_record *record = try_reserve(sizeof *record, process->job);
	if (!record)
		return walk.sum.threads;
	record->header = header(KIND_CPU, 0);
	record->process = (struct identity){.start = process->start, .pid = pid};
	record->figures = walk.sum;
	process->cpu_checksum = checksum;
	submit(record);
	return walk.sum.threads;
}
