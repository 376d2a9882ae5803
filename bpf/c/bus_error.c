// A write to a mapped file on a full disk fails in no system call: the thread gets SIGBUS. So does an access beyond the
// end of the file, which this hook rules out. It is a program of its own, because bpf_find_vma came in Linux 5.17.
#include "full_disk.h"

enum { BUS_ADRERR = 2 };

struct mapped_page {
	u64 address;
	u64 file, offset;
};

static long locate_in_file(struct task_struct *task, struct vm_area_struct *vma, struct mapped_page *page)
{
	page->file = (u64)BPF_CORE_READ(vma, vm_file);
	page->offset = (vma->vm_pgoff << page_shift) + page->address - vma->vm_start;
	return 0;
}

SEC("tp_btf/signal_generate")
int on_bus_error(u64 *args)
{
	if ((int)args[0] != SIGBUS)
		return 0;
	struct kernel_siginfo *info = (void *)word_at(args, 1);
	struct task_struct *task = bpf_get_current_task_btf();
	struct refusal refusal = {.process = identify(task), .limit = LIMIT_MAPPED_FILE};
	if (BPF_CORE_READ(info, si_code) != BUS_ADRERR || !find_process(&refusal.process))
		return 0;

	struct mapped_page page = {.address = word_at((void *)info + bpf_core_field_offset(info->_sifields), 0)};
	bpf_find_vma(task, page.address, locate_in_file, &page, 0);
	struct file *file = (void *)page.file;
	if (page.offset < BPF_CORE_READ(file, f_inode, i_size))
		report_full_file(&refusal, page.file);
	return 0;
}
