// SPDX-License-Identifier: MIT OR GPL-2.0-only
// All programs are in one object, because they share their maps. Start with records.h for what they send, and with
// fork.c, exec.c and exit.c for the life of a process.
//
// Every job waits for the verifier at its start. The verifier checks a static function once for each call, but a
// global function only once. So a function with several callers is global. Such a function must return a number,
// check its pointer arguments for NULL, and take kernel addresses as numbers.
#include "bus_error.c"
#include "calibrate.c"
#include "scan.c"
#include "charge.c"
#include "cpu.c"
#include "docker.c"
#include "docker_use.c"
#include "assign_job.c"
#include "exec.c"
#include "exit.c"
#include "fork.c"
#include "mark.c"
#include "mmap_lock.c"
#include "page_cache.c"
#include "rss_stat.c"
#include "signal.c"
#include "socket.c"
#include "sweep.c"
#include "sys_exit.c"

char LICENSE[] SEC("license") = "Dual MIT/GPL";
