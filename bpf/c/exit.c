// do_exit lowers signal->live and then fires sched_process_exit, for every thread. So the process has ended when that
// count is 0. The leader's own exit proves nothing, as other threads may run on. Several exiting threads can each see
// the 0, so the one that succeeds in deleting the entry reports the exit.
#include "backup.h"
#include "dying.h"
#include "files.h"
#include "space.h"
#include "symptom.h"
#include "title.h"

BACKUP(exit, EXIT_HOOK, 0)

SEC("tp_btf/sched_process_exit")
int on_exit(u64 *args)
{
	struct task_struct *task = (void *)args[0];
	struct signal_struct *signal = task->signal;

	BEGIN_HOOK(exit, EXIT_HOOK, args, task);
	bool is_last = !signal->live.counter;
	struct identity id = identify(task);
	struct process *entry = find_process(&id);
	note_dying(task, &id, entry, is_last);
	// The last thread can get here before the one that gave the symptom, and then looks at that one.
	if (entry && entry->symptom.thread && (is_last || entry->symptom.thread == bpf_get_current_task()))
		conclude_symptom(&entry->symptom);
	if (!entry || !is_last)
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
	if (process.symptom.own_exit)
		flags |= FLAG_OWN_EXIT;
	struct thread_walk walk = {};
	read_cpu(&walk, &process);

	struct exit_record *record = reserve(sizeof *record, process.job, &process.account);
	if (!record)
		return 0;
	record->header = header(KIND_EXIT, flags);
	record->process = id;
	record->figures = figures;
	record->run = walk.sum.released + walk.sum.run;
	record->wait = walk.sum.wait;
	record->uid = task->real_cred->uid.val;
	record->symptom = process.symptom.kind;
	record->fault = process.symptom.fault;
	__builtin_memcpy(record->refusals, process.refusals.totals, sizeof record->refusals);
	// wait_task_zombie chooses the status in the same way.
	record->wait_status = signal->flags & SIGNAL_GROUP_EXIT ? signal->group_exit_code : task->group_leader->exit_code;
	submit(record);
	return 0;
}
