// Saying where a disk is full. An open file leads to its mount point. A file that could not be created leaves only the
// path that the call has passed, which userspace has to follow.
#pragma once
#include "path.h"
#include "refusal.h"

enum { S_IFMT = 0170000, S_IFREG = 0100000 };
enum { SB_NOUSER = 1U << 31 };
enum { HUGETLBFS_MAGIC = 0x958458f6, PROC_MAGIC = 0x9fa0, SYSFS_MAGIC = 0x62656572 };
enum { CGROUP_MAGIC = 0x27e0eb, CGROUP2_MAGIC = 0x63677270 };

// The addresses are those of a struct vfsmount, of a dentry in it, and of a path in the process's memory, or 0.
__noinline int send_full_disk(struct refusal *refusal, u64 mount, u64 dentry, u64 name)
{
	if (!refusal)
		return 0;
	struct identity id = refusal->process;
	struct process *process = find_process(&id);
	if (!process)
		return 0;
	struct refusal_record *record = begin_refusal(refusal, process, sizeof(struct place));
	if (!record)
		return 0;
	struct place *place = (void *)(record + 1);
	struct task_struct *task = bpf_get_current_task_btf();
	place->mounts = task->nsproxy->mnt_ns->ns.inum;
	copy_path_in(mount, dentry, &place->base);
	place->name[0] = 0;
	if (name) {
		long size = bpf_probe_read_user_str(place->name, sizeof place->name, (void *)name);
		if (size <= 1 || size == sizeof place->name)
			place->base.whole = false;
	}
	wake_bytes = 0; // Userspace may have to look at the disk, before the program cleans up.
	submit(record);
	return 0;
}

// Returns whether the file takes space on a disk or in a tmpfs. /dev/full and the kernel's own files give ENOSPC too.
static __always_inline bool takes_space(struct inode *inode)
{
	struct super_block *sb = BPF_CORE_READ(inode, i_sb);
	u32 magic = BPF_CORE_READ(sb, s_magic);

	return (BPF_CORE_READ(inode, i_mode) & S_IFMT) == S_IFREG && !(BPF_CORE_READ(sb, s_flags) & SB_NOUSER) &&
	       magic != HUGETLBFS_MAGIC && magic != PROC_MAGIC && magic != SYSFS_MAGIC && magic != CGROUP_MAGIC &&
	       magic != CGROUP2_MAGIC;
}

// The address is that of the struct file that could not grow.
__noinline int report_full_file(struct refusal *refusal, u64 address)
{
	struct file *file = (void *)address;
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	if (!refusal || !takes_space(inode))
		return 0;
	struct super_block *sb = BPF_CORE_READ(inode, i_sb);
	if (bpf_core_type_exists(struct shmem_sb_info) && BPF_CORE_READ(sb, s_magic) == TMPFS_MAGIC) {
		struct shmem_sb_info *tmpfs = BPF_CORE_READ(sb, s_fs_info);
		refusal->value = BPF_CORE_READ(tmpfs, max_blocks) << page_shift;
	}
	struct vfsmount *mount = BPF_CORE_READ(file, f_path.mnt);
	return send_full_disk(refusal, (u64)mount, (u64)BPF_CORE_READ(mount, mnt_root), 0);
}
