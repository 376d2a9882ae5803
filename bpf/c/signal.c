// A wait status does not say who sent a signal, nor why a process got SIGKILL, which has many causes.
// __send_signal_locked fires signal_generate in the sender's task, for every signal on the host. So this hook sees the
// sender, and the siginfo shows whether a process or the kernel asked for the signal. It also sees each fault, in the
// thread that has caused it.
#include "cgroup.h"
#include "ring.h"
#include "symptom.h"

#define BIT_OF(signal) (1ULL << ((signal) - 1))
#define STOP_REQUESTS (BIT_OF(SIGHUP) | BIT_OF(SIGINT) | BIT_OF(SIGTERM))
#define FAULTS (BIT_OF(SIGILL) | BIT_OF(SIGBUS) | BIT_OF(SIGFPE) | BIT_OF(SIGSEGV))
// A handler of these usually ends the process too.
#define ENDING_SIGNALS (STOP_REQUESTS | FAULTS | BIT_OF(SIGQUIT) | BIT_OF(SIGTRAP) | BIT_OF(SIGABRT) | BIT_OF(SIGSYS))
// These never end a process. Those from SIGCHLD to SIGURG include the signals of job control.
#define HARMLESS_SIGNALS ((2 * BIT_OF(SIGURG) - BIT_OF(SIGCHLD)) | BIT_OF(SIGWINCH))

// The codes of the signals that a process sends. Timers have other negative codes, and faults have positive ones.
enum { SI_USER = 0, SI_QUEUE = -1, SI_TKILL = -6 };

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
	void *memcg = cgroup_of(task, bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id));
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

static __always_inline bool has_handler(struct task_struct *task, u64 signal)
{
	void *actions = (void *)BPF_CORE_READ(task, sighand) + bpf_core_field_offset(struct sighand_struct, action);
	struct k_sigaction *action = actions + (signal - 1) * bpf_core_type_size(struct k_sigaction);

	return BPF_CORE_READ(action, sa.sa_handler);
}

// Returns the flags that say who has sent a signal.
static __always_inline enum flag origin_of(u64 info, u64 bit, struct task_struct *victim)
{
	struct task_struct *current = bpf_get_current_task_btf();

	if (info == SEND_SIG_PRIV) {
		if (bit != BIT_OF(SIGKILL))
			return 0;
		// The kernel checks a limit on CPU time in the task that has the limit.
		return (is_cgroup_full(victim) ? FLAG_CGROUP_FULL : 0) | (current->tgid == victim->tgid ? FLAG_OWN_LIMIT : 0);
	}
	if (info == SEND_SIG_NOINFO) {
		// This comes from a write to cgroup.kill, and on some kernels from kill. But it also comes from a kernel
		// thread, from an exiting parent, and from a write that has failed.
		bool is_failed_write = bit & (BIT_OF(SIGPIPE) | BIT_OF(SIGXFSZ)) && current->tgid == victim->tgid;
		return is_failed_write || current->flags & (PF_EXITING | PF_KTHREAD) ? 0 : FLAG_SENT;
	}
	int code = BPF_CORE_READ((struct kernel_siginfo *)info, si_code);
	if (code != SI_USER && code != SI_QUEUE && code != SI_TKILL)
		return 0;
	return FLAG_SENT | (BPF_CORE_READ((struct kernel_siginfo *)info, si_errno) == KILL_SIGNATURE ? FLAG_FROM_BROOD : 0);
}

__noinline int send_kill(const struct identity *id, u32 signal, enum flag flags)
{
	if (!id)
		return 0;
	struct task_struct *current = bpf_get_current_task_btf();
	struct identity victim = *id;
	struct process *process = find_process(&victim);
	if (!process && (victim.pid != last_launcher.pid || victim.start != last_launcher.start))
		return 0;
	struct identity account = process ? process->account : victim;
	// A signal to a launcher tells its job who has cancelled it.
	u32 job = process ? process->launched_job ?: process->job : newest_job;
	struct kill_record *record = reserve(sizeof *record, job, &account);
	if (!record)
		return 0;
	record->header = header(KIND_KILL, flags);
	record->process = victim;
	record->signal = signal;
	record->sender = identify(current);
	record->sender_uid = current->real_cred->uid.val;
	bpf_probe_read_kernel_str(record->sender_name, sizeof record->sender_name, current->group_leader->comm);
	submit(record);
	return 0;
}

// Notes what a signal says about its recipient's faults. Returns whether it is worth a record.
__noinline int note_signal(const struct identity *id, u64 thread, u32 signal, enum flag flags)
{
	if (!id)
		return false;
	struct identity victim = *id;
	struct process *process = find_process(&victim);
	u64 bit = BIT_OF(signal);
	bool is_sent = flags & FLAG_SENT, is_own = thread == bpf_get_current_task();

	if (process && is_own && (is_sent ? signal == SIGABRT : bit & FAULTS))
		note_fault(&process->symptom, signal);
	else if (process && bit & ENDING_SIGNALS && !(is_own && signal == process->symptom.fault))
		forget_symptom(&process->symptom, is_own);

	if (signal == SIGKILL || (is_sent && bit & STOP_REQUESTS))
		return true;
	if (!process || !is_sent || (!(bit & ENDING_SIGNALS) && has_handler((void *)thread, signal)))
		return false;
	// A program that waits for a signal may get it all the time, and one record says as much as all.
	u32 signal_and_sender = signal << 24 | bpf_get_current_pid_tgid() >> 32;
	bool is_new = process->last_signal != signal_and_sender;
	process->last_signal = signal_and_sender;
	return is_new;
}

SEC("tp_btf/signal_generate")
int on_signal(u64 *args)
{
	int signal = args[0];
	u64 bit = BIT_OF(signal);

	if (bit & HARMLESS_SIGNALS)
		return 0;
	// A second SIGKILL changes nothing, but another signal that merges with a pending one has still been sent.
	int result = args[4];
	bool is_merged = result == TRACE_SIGNAL_ALREADY_PENDING && signal != SIGKILL;
	if (result != TRACE_SIGNAL_DELIVERED && result != TRACE_SIGNAL_LOSE_INFO && !is_merged)
		return 0;

	// The verifier may assume that a pointer to a siginfo is never 0 or 1, so the arguments are read as numbers.
	u64 numbers[3] = {};
	bpf_probe_read_kernel(numbers, sizeof numbers, args);
	struct task_struct *victim = (void *)args[2];
	struct identity id = identify(victim);
	enum flag flags = origin_of(numbers[1], bit, victim);
	if (note_signal(&id, numbers[2], signal, flags))
		send_kill(&id, signal, flags);
	return 0;
}
