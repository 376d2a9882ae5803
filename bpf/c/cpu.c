// The programs that report CPU time. cpu.h and dying.h explain their records.
#include "dying.h"

// release_task removes a thread from its process's list, and sched_process_free fires an RCU grace period later. So a
// reading that has seen the thread in the list is in the ring before this hook's record.
SEC("tp_btf/sched_process_free")
int on_free(u64 *args)
{
	u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof address, args);
	return send_dead_thread(address);
}

static long sweep_dying(void *map, u64 *address, struct dying_thread *entry, void *unused)
{
	struct task_struct *thread = (void *)*address;

	// A reading of a live process can still count the thread.
	if (find_process(&entry->process))
		return 0;
	// The leader's entry must stay until all other threads have passed the exit hook. They have, once it has no PID.
	bool is_needed = BPF_CORE_READ(thread, group_leader) == thread && BPF_CORE_READ(thread, thread_pid) &&
			 BPF_CORE_READ(thread, signal, nr_threads) > 1;
	bool is_dead = BPF_CORE_READ(thread, __state) == TASK_DEAD;
	if ((is_dead && !is_needed) || BPF_CORE_READ(thread, start_boottime) != entry->start)
		send_dead_thread(*address);
	return 0;
}

// Set by userspace: the processes to read, up to the first 0, and whether to report the threads of ended processes.
// Those are freed only some time after they have been reaped, if ever.
u32 pids_to_read[32];
bool wants_dead_threads;

// Userspace runs this program about ten times a second. It returns how many threads it has read.
SEC("raw_tp")
int sample_cpu(void *ctx)
{
	int threads = 0;

#pragma nounroll
	for (int i = 0; i < sizeof pids_to_read / sizeof *pids_to_read && pids_to_read[i]; i++)
		threads += send_cpu(pids_to_read[i], IF_CHANGED);
	if (wants_dead_threads)
		bpf_for_each_map_elem(&dying, sweep_dying, NULL, 0);
	return threads;
}
