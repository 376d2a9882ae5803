// exec_binprm fires sched_process_exec after the new program has been loaded, so a failed exec never gets here. By
// then de_thread has ended all other threads, and if the caller was not the leader, it has taken over the leader's
// PID and start time. The program has not run yet, so this is the only moment at which its arguments are certain not
// to have been overwritten.
#include "backup.h"
#include "cpu.h"
#include "descriptors.h"
#include "mark.h"
#include "path.h"
#include "runtime.h"
#include "teardown.h"
#include "workdir.h"

enum { ZYGOTE_ARGS = 6 };

// Returns whether the arguments are those of a Chromium zygote, which has --type among its first few. This decides
// only whose titles are read again at exit. Userspace decides the roles.
__noinline int is_zygote(u64 arg, u64 end)
{
	u64 text[NAME_SIZE / sizeof(u64)] = {};

#pragma nounroll
	for (int i = 0; i < ZYGOTE_ARGS && arg < end; i++) {
		long length = bpf_probe_read_user_str(text, sizeof text, (void *)arg);
		if (length <= 0)
			break;
		if (length == sizeof "--type=zygote" && text[0] == *(const u64 *)"--type=z")
			return true;
		arg += length;
	}
	return false;
}

// MARK_ARGS is enough for the longest name of a mark that the model keeps.
enum { MARK_ARGS = 2048, MAX_ARGS = 32768 };

// The facts that go into an exec record.
struct image {
	struct identity id;
	struct figures figures;
	u64 args, length, file, mounts;
	u32 uid;
	enum flag flags;
};

__noinline int describe_exec(struct exec_record *record, const struct image *image)
{
	if (!record || !image)
		return 0;
	enum flag flags = image->flags | (record->args_length < image->length ? FLAG_TRUNCATED : 0);
	record->header = header(KIND_EXEC, flags);
	record->process = image->id;
	record->figures = image->figures;
	record->uid = image->uid;
	record->mounts = image->mounts;
	bpf_get_current_comm(record->name, sizeof record->name);
	copy_path(image->file, &record->executable);
	note_growth(image->figures.private);
	return 0;
}

// The size of a record must be a constant, so this is inlined once for each size.
static __always_inline bool send_exec_in(u64 room, const struct image *image, u32 job)
{
	struct exec_record *record = try_reserve(sizeof *record + room, job);

	if (!record)
		return false;
	u64 taken = image->length;
	barrier_var(taken);
	if (taken > room)
		taken = room;
	record->args_length = bpf_probe_read_user(record + 1, taken, (void *)image->args) ? 0 : taken;
	describe_exec(record, image);
	submit(record);
	return true;
}

// Sends the smallest record that has room for the wanted bytes of arguments. Returns false if the ring has none.
__noinline int send_exec(const struct image *image, u32 job, u64 wanted)
{
	if (!image)
		return false;
	if (wanted <= SHORT_LINE)
		return send_exec_in(SHORT_LINE, image, job);
	if (wanted <= MARK_ARGS)
		return send_exec_in(MARK_ARGS, image, job);
	if (wanted <= 4096)
		return send_exec_in(4096, image, job);
	if (wanted <= 8192)
		return send_exec_in(8192, image, job);
	return send_exec_in(MAX_ARGS, image, job);
}

// Sends as much of the arguments as the job's share of the ring allows. The arguments of a mark are never cut.
__noinline int report_exec(struct image *image, const struct process *process)
{
	if (!image || !process)
		return 0;
	u64 wanted = image->length < MAX_ARGS ? image->length : MAX_ARGS;
	if (wanted > SHORT_LINE) {
		if (starts_as_mark(image->args)) {
			wanted = MARK_ARGS;
		} else if (is_within_share(process->job, wanted, FOR_COMMAND_LINES) &&
			   send_exec(image, process->job, wanted)) {
			return 0;
		} else {
			wanted = SHORT_LINE;
			image->flags = FLAG_CUT;
		}
	}
	if (!send_exec(image, process->job, wanted))
		count_loss(&process->account, RING_FULL);
	return 0;
}

// If the new program is `brood mark`, this reads its creator as mark.c reads an adapter's process.
__noinline int read_creator_if_mark(u64 args, u32 creator)
{
	if (!starts_as_mark(args))
		return 0;
	send_cpu(creator, ALWAYS);
	struct task_struct *task = bpf_get_current_task_btf();
	struct identity parent = identify(task->real_parent);
	return send_descriptors(&parent, (u64)BPF_CORE_READ(task, real_parent));
}

BACKUP(exec, EXEC_HOOK, 0)

SEC("tp_btf/sched_process_exec")
int on_exec(u64 *ctx)
{
	struct task_struct *task = (void *)ctx[0];
	struct identity id = identify(task);
	struct process *process = find_process(&id);

	BEGIN_HOOK(exec, EXEC_HOOK, ctx, task);
	if (follow_runtimes && !process) {
		track_runtime();
		process = find_process(&id);
	}
	// The second test catches a second run for the same exec, which the backup can cause.
	if (!process || process->exec_id == (u32)task->self_exec_id)
		return 0;
	struct mm_struct *mm = task->mm;
	struct space *old = space_of(process);
	if (old) {
		// The old space lives on, in a vfork's parent or for a reader of /proc. The pages for the new arguments
		// were charged to it, so take them off.
		struct linux_binprm *binprm = (void *)ctx[2];
		s64 pages = (binprm->exec >> page_shift) - (mm->arg_start >> page_shift) + 1;
		if (follows_charges && is_in_use(old)) {
			__sync_fetch_and_add(&old->figures.charged, -pages);
			if (old->processes == 1)
				send_memory(old, 0);
			else
				send_memory_if_due(old);
		}
		leave_space(old);
	}
	process->exec_id = task->self_exec_id;
	process->execs++;
	process->symptom = (struct last_symptom){};
	struct image image = {
		.id = id,
		.args = mm->arg_start,
		.length = mm->arg_end - mm->arg_start,
		.file = (u64)BPF_CORE_READ(mm, exe_file),
		.mounts = task->nsproxy->mnt_ns->ns.inum,
		.uid = task->real_cred->uid.val,
	};
	copy_figures(&image.figures, open_space(process, id.pid, mm));
	process->title_due = true;
	process->below_zygote = is_zygote(image.args, image.args + image.length);
	read_creator_if_mark(image.args, process->creator.pid);
	send_workdir_if_go_test(image.file, &id, process->job);
	report_exec(&image, process);
	return 0;
}
