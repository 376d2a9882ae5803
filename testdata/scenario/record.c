// The lines that a process prints about itself. Nothing here allocates or takes a lock,
// so that it is safe after vfork and in a shared address space.
#include "scenario.h"

#include <poll.h>
#include <sys/resource.h>

pid_t creator;

static bool read_file(const char *path, char *text, size_t size) {
	int fd = open(path, O_RDONLY);
	if (fd < 0)
		return false;
	ssize_t length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return false;
	text[length] = '\0';
	return true;
}

static void must_read_file(const char *path, char *text, size_t size) {
	checked(read_file(path, text, size) ? 0 : -1, path);
}

// stat_field numbers the fields as proc(5) does. The first that it can return is the state, field 3.
static const char *stat_field(const char *stat, int number) {
	const char *field = strrchr(stat, ')') + 2;
	while (number-- > 3)
		field = strchr(field, ' ') + 1;
	return field;
}

static long bytes(const char *text, const char *key) {
	const char *line = strstr(text, key);
	checked(line ? 0 : -1, key);
	return atol(line + strlen(key)) * 1024;
}

static long nanoseconds(struct timeval time) { return time.tv_sec * 1000000000 + time.tv_usec * 1000; }

pid_t self(void) {
	char link[16] = "";
	CHECK(readlink("/proc/self", link, sizeof link - 1));
	return atoi(link);
}

char process_state(pid_t pid) {
	char path[32], stat[512];
	snprintf(path, sizeof path, "/proc/%d/stat", pid);
	return read_file(path, stat, sizeof stat) ? *stat_field(stat, 3) : 0;
}

static void print_line(struct record record, bool is_note) {
	char stat[512], status[4096], pages[2048], line[512] = "";
	must_read_file("/proc/self/stat", stat, sizeof stat);
	must_read_file("/proc/thread-self/status", status, sizeof status);
	// Fault in the code and stack that are needed below before counting pages.
	snprintf(line, sizeof line, "%ld%s", bytes(status, "\nVmRSS:"), stat_field(stat, 22));
	// The counters in status lag behind, whereas smaps_rollup walks the page tables.
	must_read_file("/proc/thread-self/smaps_rollup", pages, sizeof pages);
	struct rusage children;
	CHECK(getrusage(RUSAGE_CHILDREN, &children));

	int length = snprintf(line, sizeof line,
		"{\"label\":\"%s\",\"note\":%s,\"pid\":%d,\"start_ticks\":%ld,\"creator\":%d,"
		"\"code\":%d,\"signal\":%d,\"lingers\":%s,\"uid\":%u,\"euid\":%u,\"children_cpu\":%ld,"
		"\"rss\":%ld,\"anonymous\":%ld,\"swap\":%ld,\"pss_anon\":%ld,"
		"\"transparent_huge\":%ld,\"hugetlb\":%ld}\n",
		record.label, is_note ? "true" : "false", atoi(stat), atol(stat_field(stat, 22)), record.creator,
		record.code, record.signal, record.lingers ? "true" : "false", getuid(), geteuid(),
		nanoseconds(children.ru_utime) + nanoseconds(children.ru_stime),
		bytes(pages, "\nRss:"), bytes(pages, "\nAnonymous:"), bytes(pages, "\nSwap:"),
		bytes(pages, "\nPss_Anon:"), bytes(pages, "\nAnonHugePages:"), bytes(status, "\nHugetlbPages:"));
	CHECK(write(STDOUT_FILENO, line, length));
}

void print_record(struct record record) { print_line(record, false); }

void note(const char *label) { print_line((struct record){.label = label}, true); }

void finish(const char *label, int code) {
	print_record((struct record){label, creator, .code = code});
	_exit(code);
}

void finish_by_signal(const char *label, int signal) {
	CHECK(prctl(PR_SET_DUMPABLE, 0)); // This prevents a core dump, whatever the host's core_pattern.
	print_record((struct record){label, creator, .signal = signal});
	raise(signal);
	_exit(99);
}

void linger(const char *label, struct semaphore ready) {
	print_record((struct record){label, creator, .lingers = true});
	post(ready, 1);
	// With no events set, poll returns only at the end of input, and leaves the bytes to other processes.
	poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, -1);
	_exit(0);
}
