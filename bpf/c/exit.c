// do_exit lowers signal->live and then fires sched_process_exit, for every thread. So the process has ended when that
// count is 0. The leader's own exit proves nothing, as other threads may run on. Several exiting threads can each see
// the 0, so the one that succeeds in deleting the entry reports the exit.
#include "backup.h"
#include "files.h"
#include "space.h"
#include "title.h"

enum { MAX_DYING_THREADS = 128 };

// Returns the CPU time of a process in nanoseconds. The kernel adds a thread's time to signal_struct only when it
// releases the thread, so the threads that are still exiting must be added here.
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

BACKUP(exit, EXIT_HOOK, 0)

SEC("tp_btf/sched_process_exit")
int on_exit(u64 *args)
{
	struct task_struct *task = (void *)args[0];
	struct signal_struct *signal = task->signal;

	BEGIN_HOOK(exit, EXIT_HOOK, args, task);
	if (signal->live.counter)
		return 0;
	struct identity id = identify(task);
	struct process *entry = find_process(&id);
	if (!entry)
		return 0;
	// Copy the entry, since its memory may be reused as soon as it is deleted.
	struct process process = *entry;
	if (bpf_map_delete_elem(&processes, &id.pid))
		return 0;

	// Userspace can attribute the pages to the process's groups only while it knows the process.
	if (process.has_files)
		flush_all_files();

	// From Linux 6.16 the task still has its mm. That allows a last reading of its memory, and of the title of a
	// zygote's child, which has not been read if the child never started a thread.
	struct mm_struct *mm = task->mm;
	if (mm && process.below_zygote && !process.execs)
		send_title(&id, &process, mm);
	enum flag flags = process.lossy ? FLAG_LOSSY : 0;
	struct figures figures = {};
	struct space *space = space_of(&process);
	if (space) {
		if (mm && !space->teardown_key)
			read_counters(space, MM_COUNTERS);
		copy_figures(&figures, space);
		leave_space(space);
	}

	// mark_oom_victim sets oom_mm and nothing clears it, so no hook on the OOM killer is needed.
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
	// wait_task_zombie chooses the status in the same way.
	record->wait_status = signal->flags & SIGNAL_GROUP_EXIT ? signal->group_exit_code : task->group_leader->exit_code;
	submit(record);
	return 0;
}
