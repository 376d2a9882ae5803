// kernel_clone fires sched_process_fork in the calling task, after copy_process has built the child and before
// wake_up_new_task lets it run. So the child is tracked before its first instruction, and its record comes before all
// others about it. The first argument is the true creator, even under CLONE_PARENT. The tracepoint also fires for new
// threads, which is when titles are read.
#include "backup.h"
#include "birth.h"
#include "title.h"

// Set by userspace: a thread ID. The next process that this thread creates becomes the root of a tracked tree.
u32 launcher;

// Set by userspace: the threads that are about to create a job's root, each with that job's share of the ring.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, JOBS);
	__type(key, u32);
	__type(value, u32);
} launches SEC(".maps");

// Returns the share of the ring for the process that a thread has just created. A launcher keeps its own share, or its
// other work would use up that of the job.
static __always_inline u32 share_of_child(struct process *creator, u32 thread)
{
	u32 *launch = ring_is_shared ? bpf_map_lookup_elem(&launches, &thread) : NULL;

	if (!launch)
		return creator ? creator->job : 0;
	u32 job = *launch;
	bpf_map_delete_elem(&launches, &thread);
	if (creator)
		creator->launched_job = job;
	return job;
}

BACKUP(fork, FORK_HOOK, 1)

SEC("tp_btf/sched_process_fork")
int on_fork(u64 *args)
{
	struct task_struct *parent = (void *)args[0], *child = (void *)args[1];
	struct identity creator_id = identify(parent);
	struct process *creator = find_process(&creator_id);
	struct mm_struct *mm = child->mm;

	BEGIN_HOOK(fork, FORK_HOOK, args, child);
	if (child->tgid == parent->tgid) {
		if (creator && mm && should_read_title(creator, mm))
			send_title(&creator_id, creator, mm);
		return 0;
	}
	if (!mm || (!creator && !follow_host && !launcher) || is_witness(child))
		return 0;
	u32 thread = thread_id(parent);
	if (!creator && !follow_host) {
		if (thread != launcher)
			return 0;
		launcher = 0;
		last_launcher = creator_id;
	}

	// An entry for the same process means that the backup has run this hook a second time. An entry for another
	// process with this PID means that its exit was missed.
	struct identity id = identify(child);
	struct process *earlier = bpf_map_lookup_elem(&processes, &id.pid);
	if (!id.pid || (earlier && earlier->start == id.start))
		return 0;
	if (earlier)
		count_loss(&earlier->account, RUN_SKIPPED);
	struct process fresh = {
		.start = id.start,
		.creator = creator_id,
		.signal = (u64)BPF_CORE_READ(child, signal),
		.account = creator ? creator->account : creator_id,
		.job = share_of_child(creator, thread),
		.title_due = true,
		.below_zygote = creator && creator->below_zygote,
	};
	struct process *process = insert_process(&id, &fresh);
	if (!process) {
		count_loss(&fresh.account, MAP_FULL);
		return 0;
	}

	struct space *origin = creator ? space_of(creator) : NULL;
	if (mm != parent->mm)
		open_space(process, id.pid, mm);
	else if (origin)
		join_space(process, origin);
	send_birth(KIND_FORK, &id, process, child, thread);
	return 0;
}
