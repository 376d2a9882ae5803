// Userspace runs this program once, in brood's own task and before any hook is attached. It finds values that the
// other programs need, and that the kernel does not show to a process without privilege.
#include "counters.h"
#include "cpu.h"

// Set by the loader: how many PID namespaces lie between brood's /proc and brood.
const volatile u32 namespaces_below_proc;

// The offset that brood's time namespace adds to the boot clock.
s64 boot_offset;

// Whether the kernel keeps the time that threads wait for a CPU.
bool keeps_waits;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, u64);
} percpu_sample SEC(".maps");

// The verifier treats a pointer as a plain number once it has been stored here and loaded again.
volatile u64 as_number;

// On one CPU, the same offset applies to every per-CPU pointer. So it can be measured on a per-CPU map of our own,
// which needs no kallsyms and works on every architecture.
static __noinline void measure_cpu_offsets(void)
{
	u64 base = 0;
	u32 first = 0;

	as_number = (u64)&percpu_sample;
	bpf_probe_read_kernel(&base, sizeof base, (void *)as_number + bpf_core_field_offset(struct bpf_array, pptrs));
	for (u32 cpu = 0; cpu < cpus && cpu < MAX_CPUS; cpu++) {
		as_number = (u64)bpf_map_lookup_percpu_elem(&percpu_sample, &first, cpu);
		u64 element = as_number;
		cpu_offsets[cpu] = element ? element - base : 0;
	}
}

static __noinline void read_boot_offset(struct task_struct *task)
{
	struct time_namespace *time = BPF_CORE_READ(task, nsproxy, time_ns);

	boot_offset = BPF_CORE_READ(time, offsets.boottime.tv_sec) * 1000000000 +
		      BPF_CORE_READ(time, offsets.boottime.tv_nsec);
}

SEC("raw_tp")
int calibrate(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);

	namespace_level = BPF_CORE_READ(pid, level) - namespaces_below_proc;
	namespace_address = upid_at(pid, namespace_level).ns;

	if (bpf_core_type_exists(struct time_namespace))
		read_boot_offset(task);
	keeps_waits = has_waits();
	if (has_parts())
		measure_cpu_offsets();
	return 0;
}
