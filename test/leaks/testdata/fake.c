// A stand-in for a browser, for shapes that Chromium cannot be made to take.
// It has a browser's flags and typed children, and these flags of its own:
//
//   --children=N  start N renderers (default 1)
//   --mib=N       make each process hold N MiB
//   --forking     keep forking children, and grandchildren that are orphaned at once
//   --stubborn    ignore SIGTERM
//   --spin        stay runnable
//   --log=FILE    on SIGTERM, append the own PID to FILE
//   --helper=CMD  also start a shell command
//   --undumpable  forbid core dumps, which hides it under hidepid
//   --title       join the arguments with spaces, as Chromium may
#include <fcntl.h>
#include <net/if.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

static char **args;
static int log_fd = -1;

static const char *flag(const char *name) {
	for (char **arg = args + 1; *arg; arg++)
		if (strncmp(*arg, name, strlen(name)) == 0)
			return *arg + strlen(name);
	return NULL;
}

static int number(const char *name, int fallback) { return flag(name) ? atoi(flag(name)) : fallback; }

static void log_and_exit(int signal) {
	pid_t pid = getpid();
	_exit(write(log_fd, &pid, sizeof pid) < 0 ? 1 : 128 + signal);
}

static void start_renderer(int argc) {
	if (fork() != 0)
		return;
	char **child = calloc(argc + 2, sizeof *child);
	memcpy(child, args, argc * sizeof *child);
	child[argc] = "--type=renderer";
	execv(child[0], child);
	_exit(127);
}

static void listen_on(int port) {
	struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
	int fd = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
	ioctl(fd, SIOCSIFFLAGS, &loopback); // for a new network namespace
	if (bind(fd, (struct sockaddr *)&any, sizeof any) != 0 || listen(fd, 8) != 0)
		exit(1);
}

// Only once SIGTERM has come, so that no orphan is older than the attempt to end it.
static volatile sig_atomic_t provoked;
static void provoke(int signal) { provoked = signal; }

static void keep_forking(void) {
	signal(SIGCHLD, SIG_IGN);
	signal(SIGTERM, provoke);
	for (int i = 0; i < 1500; i++) {
		if (fork() == 0) {
			if (provoked && fork() != 0)
				_exit(0);
			if (provoked && i % 2)
				setsid();
			signal(SIGTERM, SIG_IGN);
			for (;;)
				pause();
		}
		usleep(provoked ? 20000 : 100000);
	}
}

int main(int argc, char **argv) {
	args = argv;
	int is_browser = !flag("--type="), spin = is_browser && flag("--spin");
	size_t size = (size_t)number("--mib=", 0) << 20;
	volatile char *memory = malloc(size);
	for (size_t i = 0; i < size; i += 4096)
		memory[i] = 1;
	if (flag("--undumpable"))
		prctl(PR_SET_DUMPABLE, 0);
	if (flag("--stubborn"))
		signal(SIGTERM, SIG_IGN);
	if (flag("--log=")) {
		log_fd = open(flag("--log="), O_WRONLY | O_APPEND | O_CREAT, 0600);
		signal(SIGTERM, log_and_exit);
	}
	if (is_browser && flag("--remote-debugging-port="))
		listen_on(number("--remote-debugging-port=", 0));
	if (is_browser && flag("--helper=") && fork() == 0) {
		execlp("sh", "sh", "-c", flag("--helper="), NULL);
		_exit(127);
	}
	for (int i = number("--children=", 1); is_browser && i > 0; i--)
		start_renderer(argc);
	if (is_browser && flag("--forking"))
		keep_forking();
	if (flag("--title"))
		for (int i = 1; i < argc; i++)
			argv[i][-1] = ' ';
	while (spin)
		;
	for (;;)
		pause();
}
