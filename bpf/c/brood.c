// SPDX-License-Identifier: MIT OR GPL-2.0-only
// One object holds every hook, since they share their maps.
//
// Every job waits for the verifier, which walks a static function for each call and a
// global one once. So a function with several callers is global. It must return a
// number, check its pointers, and take no pointer into the kernel.
#include "calibrate.c"
#include "census.c"
#include "charge.c"
#include "docker.c"
#include "enrol.c"
#include "exec.c"
#include "exit.c"
#include "fork.c"
#include "mark.c"
#include "rss_stat.c"
#include "signal.c"
#include "sweep.c"

char LICENSE[] SEC("license") = "Dual MIT/GPL";
