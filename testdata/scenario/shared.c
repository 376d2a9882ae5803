// Shared memory: tmpfs, memfds, shared anonymous mappings and System V segments.
#include "scenario.h"

#include <sys/mount.h>
#include <sys/shm.h>
#include <sys/stat.h>

static int fill(int fd, size_t size) {
	static char block[64 * KIB];
	for (size_t done = 0; done < size; done += sizeof block)
		CHECK(write(fd, block, sizeof block));
	return fd;
}

static int new_memfd(size_t size) { return fill(CHECK(memfd_create("scenario", 0)), size); }

static void write_file(const char *path, size_t size) {
	close(fill(CHECK(open(path, O_WRONLY | O_CREAT, 0600)), size));
}

// Two children write to the same 16 MiB of each of three kinds. All is freed
// before the root takes 32 MiB of private memory.
SCENARIO(every_kind) {
	int segment = CHECK(shmget(IPC_PRIVATE, 16 * MIB, 0600)), memfd = CHECK(memfd_create("scenario", 0));
	CHECK(ftruncate(memfd, 16 * MIB));
	void *kinds[] = {
		(void *)CHECK(shmat(segment, NULL, 0)),
		(void *)CHECK(mmap(NULL, 16 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0)),
		map(16 * MIB, MAP_SHARED),
	};
	CHECK(shmctl(segment, IPC_RMID, NULL));
	close(memfd);
	for (int child = 0; child < 2; child++) {
		if (!start_child()) {
			for (int i = 0; i < 3; i++)
				touch(kinds[i], 16 * MIB);
			finish("child", 0);
		}
	}
	wait_for_children();
	for (int i = 0; i < 3; i++)
		CHECK(munmap(kinds[i], 16 * MIB));
	hold(32 * MIB);
}

// Four children, one after another, end with 16 MiB in a memfd, which is closed after their exit.
SCENARIO(closed_by_exit) {
	for (int i = 0; i < 4; i++) {
		if (!start_child()) {
			new_memfd(16 * MIB);
			finish("child", 0);
		}
		wait_for_children();
	}
}

// leave_file PATH MIB: writes 32 MiB to a file, prints a note, waits for the test, and
// adds MIB of private memory.
SCENARIO(leave_file) {
	write_file(args[0], 32 * MIB);
	note("written");
	await_test();
	hold(atol(args[1]) * MIB);
}

// remove_file PATH [LABEL]: touches and removes a file from outside the job between making two memfds
// of 16 MiB. With a label, it prints a note and waits for the test before that.
SCENARIO(remove_file) {
	new_memfd(16 * MIB);
	if (args[1]) {
		note(args[1]);
		await_test();
	}
	CHECK(utimensat(AT_FDCWD, args[0], NULL, 0));
	CHECK(unlink(args[0]));
	new_memfd(16 * MIB);
}

// Touches a shared mapping of 32 MiB, and waits for the test. Then it touches half of
// that again, frees all, and waits once more.
SCENARIO(hold_shared) {
	char *memory = map(32 * MIB, MAP_SHARED);
	touch(memory, 32 * MIB);
	note("holding");
	await_test();
	touch(memory, 16 * MIB);
	CHECK(munmap(memory, 32 * MIB));
	note("freed");
	await_test();
}

// rewrite_file PATH: empties a file, writes 16 MiB to it and sets its times back, four times over.
SCENARIO(rewrite_file) {
	for (int i = 0; i < 4; i++) {
		CHECK(truncate(args[0], 0));
		write_file(args[0], 16 * MIB);
		CHECK(utimensat(AT_FDCWD, args[0], (struct timespec[2]){}, 0));
	}
}

// rewrite_files DIR ROUNDS: writes 1,024 files of 12 KiB, again and again.
SCENARIO(rewrite_files) {
	static char content[12 * KIB], name[16];
	CHECK(chdir(args[0]));
	for (int i = 0; i < 1024 * atoi(args[1]); i++) {
		snprintf(name, sizeof name, "%d", i % 1024);
		int fd = CHECK(creat(name, 0600));
		CHECK(write(fd, content, sizeof content));
		close(fd);
	}
}

// A child leaves a System V segment of 16 MiB in an IPC namespace, which a kernel worker frees soon after the
// child has ended. The root then waits for the test, and takes 24 MiB.
SCENARIO(sandboxed_segment) {
	if (!start_child()) {
		CHECK(unshare(CLONE_NEWIPC));
		touch((void *)CHECK(shmat(CHECK(shmget(IPC_PRIVATE, 16 * MIB, 0600)), NULL, 0)), 16 * MIB);
		finish("child", 0);
	}
	wait_for_children();
	note("ended");
	await_test();
	hold(24 * MIB);
}

// Writes 24 MiB to a file in ramfs, removes it, and takes 16 MiB.
SCENARIO(ramfs) {
	CHECK(unshare(CLONE_NEWNS));
	CHECK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK(mount("none", "/dev/shm", "ramfs", 0, NULL));
	write_file("/dev/shm/file", 24 * MIB);
	CHECK(unlink("/dev/shm/file"));
	hold(16 * MIB);
}

// map_file PATH [LABEL]: reads 32 MiB of a file through a mapping, touches a shared mapping of 8 MiB, and
// waits for the test. With a label, it prints a note and waits before that too.
SCENARIO(map_file) {
	if (args[1]) {
		note(args[1]);
		await_test();
	}
	CHECK(mmap(NULL, 32 * MIB, PROT_READ, MAP_SHARED | MAP_POPULATE, CHECK(open(args[0], O_RDONLY)), 0));
	touch(map(8 * MIB, MAP_SHARED), 8 * MIB);
	note("mapped");
	await_test();
}

// 200 children hold 120 KiB each at once, which is less than the step in which the BPF programs report changes.
SCENARIO(many_small_mappings) {
	int filled[2], release[2];
	char byte = 0;
	CHECK(pipe(filled));
	CHECK(pipe(release));
	for (int i = 0; i < 200; i++) {
		if (!CHECK(fork())) {
			close(release[1]);
			touch(map(120 * KIB, MAP_SHARED), 120 * KIB);
			CHECK(write(filled[1], &byte, 1));
			_exit(read(release[0], &byte, 1));
		}
		CHECK(read(filled[0], &byte, 1));
	}
	close(release[1]);
	wait_for_children();
}
