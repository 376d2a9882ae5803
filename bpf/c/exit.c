// sched_process_exit fires for every thread. The process is over when
// signal->live is 0; the leader's own exit may come long before. Several
// threads can each see that 0, so the one whose delete succeeds reports.
#include "backup.h"
#include "shared.h"
#include "title.h"

enum { MAX_DYING_THREADS = 128 };

// A thread's time moves to its signal_struct only when it is released, so those
// that are still dying must be added.
__noinline u64 cpu_of_group(u64 signal_address)
{
	struct signal_struct *signal = (void *)signal_address;
	void *head = (void *)signal + bpf_core_field_offset(signal->thread_head);
	struct list_head *node = BPF_CORE_READ(signal, thread_head.next);
	u64 cpu = BPF_CORE_READ(signal, sum_sched_runtime);

#pragma nounroll
	for (int i = 0; i < MAX_DYING_THREADS && node != head; i++) {
		struct task_struct *thread = (void *)node - bpf_core_field_offset(struct task_struct, thread_node);
		cpu += BPF_CORE_READ(thread, se.sum_exec_runtime);
		node = BPF_CORE_READ(node, next);
	}
	return cpu;
}

SEC("tp_btf/sched_process_exit")
int on_exit(u64 *args)
{
	struct task_struct *task = (void *)args[0];
	struct signal_struct *signal = task->signal;

	stay_on_task_stack(args);
	stamp(task, EXIT_HOOK);
	if (signal->live.counter)
		return 0;
	struct identity id = identify(task);
	struct process *entry = find_process(&id);
	if (!entry)
		return 0;
	// A deleted entry may be reused at once.
	struct process process = *entry;
	if (bpf_map_delete_elem(&processes, &id.pid))
		return 0;

	if (follows_charges)
		remember_sharer(task, &id, process.job);

	// From Linux 6.16 the mm is still here. That gives the last word on memory,
	// and on the title of a zygote's child, which may never have had a thread.
	struct mm_struct *mm = task->mm;
	if (mm && process.below_zygote && !process.execs)
		send_title(&id, &process, mm);
	enum flag flags = process.lossy ? FLAG_LOSSY : 0;
	struct figures figures = {};
	struct space *space = space_of(&process);
	if (space) {
		if (mm && !space->destroyer)
			retake(space, MM_COUNTERS);
		figures = space->figures;
		leave_space(space);
	}

	// mark_oom_victim sets oom_mm for good, so its tracepoint is not needed.
	if (BPF_CORE_READ(signal, oom_mm))
		flags |= FLAG_OOM_VICTIM;
	u64 cpu = signal->nr_threads == 1 ? signal->sum_sched_runtime + task->se.sum_exec_runtime :
					    cpu_of_group((u64)BPF_CORE_READ(task, signal));

	struct exit_record *record = reserve(sizeof *record, process.job, &process.account);
	if (!record)
		return 0;
	record->header = header(KIND_EXIT, flags);
	record->process = id;
	record->figures = figures;
	record->cpu = cpu;
	record->uid = task->real_cred->uid.val;
	// The same choice as wait makes.
	record->wait_status = signal->flags & SIGNAL_GROUP_EXIT ? signal->group_exit_code : task->group_leader->exit_code;
	submit(record);
	return 0;
}

BACKUP(exit, EXIT_HOOK, 0)
