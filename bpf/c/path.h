// Finding the path of an open file. Tracepoint programs may not call bpf_d_path, and the name that was passed to
// execve is not enough: Chromium passes /proc/self/exe.
#pragma once
#include "records.h"

enum { MAX_PATH_STEPS = 48 };

struct path_cursor {
	u64 mount, dentry;
};

// Moves one step towards the root, and adds the name that it passes to path. Returns whether to go on.
__noinline int step_to_parent(struct path_cursor *at, struct reversed_path *path)
{
	if (!at || !path)
		return false;
	struct mount *mount = (void *)at->mount;
	struct dentry *dentry = (void *)at->dentry;

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		at->dentry = (u64)BPF_CORE_READ(mount, mnt_mountpoint);
		at->mount = (u64)BPF_CORE_READ(mount, mnt_parent);
		path->whole = at->mount == (u64)mount;
		return !path->whole;
	}
	u64 length = path->length;
	if (length > PATH_SIZE - NAME_SIZE)
		return false;
	long copied = bpf_probe_read_kernel_str(path->names + length, NAME_SIZE, BPF_CORE_READ(dentry, d_name.name));
	if (copied <= 0)
		return false;
	path->length = length + copied;
	// A file that is in no directory, such as a memfd, is its own parent.
	at->dentry = (u64)BPF_CORE_READ(dentry, d_parent);
	return at->dentry != (u64)dentry;
}

// The addresses are those of a struct vfsmount, and of a dentry in it.
__noinline int copy_path_in(u64 mount, u64 dentry, struct reversed_path *path)
{
	struct path_cursor at = {.mount = mount - bpf_core_field_offset(struct mount, mnt), .dentry = dentry};

	if (!path)
		return 0;
	path->length = path->whole = 0;
#pragma nounroll
	for (int step = 0; step < MAX_PATH_STEPS && step_to_parent(&at, path); step++)
		;
	return 0;
}

// The address is that of a struct path.
static __always_inline void copy_path_of(u64 address, struct reversed_path *path)
{
	struct path *start = (void *)address;

	copy_path_in((u64)BPF_CORE_READ(start, mnt), (u64)BPF_CORE_READ(start, dentry), path);
}

static __always_inline void copy_path(u64 file, struct reversed_path *path)
{
	copy_path_of(file + bpf_core_field_offset(struct file, f_path), path);
}
