// A wait status does not say why a process got SIGKILL, which has many causes, nor who asked it to stop with SIGHUP,
// SIGINT or SIGTERM. __send_signal_locked fires signal_generate in the sender's task, for every signal on the host. So
// this hook sees the sender, and the siginfo shows whether a process or the kernel asked for the signal. For other
// signals the wait status is enough.
#include "ring.h"

enum { SIGHUP = 1, SIGINT = 2, SIGKILL = 9, SIGTERM = 15 };

// This must equal event.KillSignature.
enum { KILL_SIGNATURE = 0x62726f6f };

// The values that the kernel passes in place of a pointer to a siginfo when it sends a signal itself.
enum { SEND_SIG_NOINFO, SEND_SIG_PRIV };

// The results that mean that the signal is now pending.
enum { TRACE_SIGNAL_DELIVERED = 0, TRACE_SIGNAL_ALREADY_PENDING = 2, TRACE_SIGNAL_LOSE_INFO = 4 };

enum { MAX_CGROUP_DEPTH = 16, NEARLY_FULL_PAGES = 512, SAME_OOM_NS = 1000000000 };

// The counter of the cgroup that was last found full, and when. In a series of kills, earlier victims can free memory
// between the choice of the next victim and its signal, so the cgroup no longer looks full.
u64 last_full_counter, last_full_time;

// Returns whether the task's memory cgroup, or one above it, is at its limit or has just been. The OOM killer does not
// say whether it runs for a cgroup or for the host, but it runs for a cgroup only when that is full.
static __noinline bool is_cgroup_full(struct task_struct *task)
{
	if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, memory_cgrp_id))
		return false;
	void *states = (void *)BPF_CORE_READ(task, cgroups) + bpf_core_field_offset(struct css_set, subsys);
	void *memcg = NULL; // The array points to a mem_cgroup's first member, and so to the mem_cgroup itself.
	u64 index = bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id);
	bpf_probe_read_kernel(&memcg, sizeof memcg, states + sizeof memcg * index);
	struct page_counter *counter = memcg + bpf_core_field_offset(struct mem_cgroup, memory);
	u64 now = bpf_ktime_get_boot_ns();

#pragma nounroll
	for (int depth = 0; depth < MAX_CGROUP_DEPTH && counter; depth++) {
		bool was_full = (u64)counter == last_full_counter && now - last_full_time < SAME_OOM_NS;
		if (was_full || BPF_CORE_READ(counter, usage.counter) + NEARLY_FULL_PAGES >= BPF_CORE_READ(counter, max)) {
			last_full_counter = (u64)counter;
			last_full_time = now;
			return true;
		}
		counter = BPF_CORE_READ(counter, parent);
	}
	return false;
}

static __noinline void handle_kill(u64 *args)
{
	struct task_struct *current = bpf_get_current_task_btf(), *victim = (void *)args[2];
	// The verifier may assume that a pointer to a siginfo is never 0 or 1, so the argument is read as a number.
	u64 numbers[2] = {};
	bpf_probe_read_kernel(numbers, sizeof numbers, args);
	u64 info = numbers[1];
	int signal = numbers[0];
	enum flag flags = 0;

	if (info == SEND_SIG_PRIV) {
		if (signal != SIGKILL)
			return;
		if (is_cgroup_full(victim))
			flags |= FLAG_CGROUP_FULL;
		// The kernel checks a limit on CPU time in the task that has the limit.
		if (current->tgid == victim->tgid)
			flags |= FLAG_OWN_LIMIT;
	} else if (info == SEND_SIG_NOINFO) {
		// This comes from a write to cgroup.kill, unless the sender is a kernel thread or an exiting parent.
		if (!(current->flags & (PF_EXITING | PF_KTHREAD)))
			flags |= FLAG_SENT;
	} else if (BPF_CORE_READ((struct kernel_siginfo *)info, si_code) <= 0) {
		flags |= FLAG_SENT;
		if (BPF_CORE_READ((struct kernel_siginfo *)info, si_errno) == KILL_SIGNATURE)
			flags |= FLAG_FROM_BROOD;
	}

	if (signal != SIGKILL && !(flags & FLAG_SENT))
		return;

	struct identity id = identify(victim);
	struct process *process = find_process(&id);
	if (!process && (id.pid != last_launcher.pid || id.start != last_launcher.start))
		return;
	struct identity account = process ? process->account : id;
	struct kill_record *record = reserve(sizeof *record, process ? process->job : newest_job, &account);
	if (!record)
		return;
	record->header = header(KIND_KILL, flags);
	record->process = id;
	record->request = signal == SIGKILL ? 0 : signal;
	record->sender = identify(current);
	record->sender_uid = current->real_cred->uid.val;
	bpf_probe_read_kernel_str(record->sender_name, sizeof record->sender_name, current->group_leader->comm);
	submit(record);
}

SEC("tp_btf/signal_generate")
int on_signal(u64 *args)
{
	int signal = args[0];

	if (signal != SIGKILL && signal != SIGTERM && signal != SIGINT && signal != SIGHUP)
		return 0;
	// A second SIGKILL changes nothing, but another signal that merges with a pending one has still been sent.
	int result = args[4];
	bool is_merged = result == TRACE_SIGNAL_ALREADY_PENDING && signal != SIGKILL;
	if (result == TRACE_SIGNAL_DELIVERED || result == TRACE_SIGNAL_LOSE_INFO || is_merged)
		handle_kill(args);
	return 0;
}
