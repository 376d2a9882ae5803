// The working directory of a Go test binary. `go test` runs the binary in its package's directory, and nothing else
// tells which package that is: the file has only the last element of the import path, and is often deleted before
// userspace reads the exec.
#pragma once
#include "path.h"
#include "ring.h"

static __always_inline bool is_named_as_go_test(struct file *file)
{
	const char suffix[8] = ".test";
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	u32 length = BPF_CORE_READ(dentry, d_name.len);
	u64 end = 0;

	if (length < sizeof ".test")
		return false;
	bpf_probe_read_kernel(&end, sizeof ".test" - 1, BPF_CORE_READ(dentry, d_name.name) + length - (sizeof ".test" - 1));
	return end == *(const u64 *)suffix;
}

// The record must come before that of the exec. If the ring has no room, the package only gets a shorter name.
__noinline int send_workdir_if_go_test(u64 file, const struct identity *id, u32 job)
{
	if (!id || !is_named_as_go_test((void *)file))
		return 0;
	struct task_struct *task = bpf_get_current_task_btf();
	struct workdir_record *record = try_reserve(sizeof *record, job);

	if (!record)
		return 0;
	record->header = header(KIND_WORKDIR, 0);
	record->process = *id;
	copy_path_of((u64)BPF_CORE_READ(task, fs) + bpf_core_field_offset(struct fs_struct, pwd), &record->path);
	submit(record);
	return 0;
}
