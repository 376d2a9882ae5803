// SPDX-License-Identifier: MIT OR GPL-2.0-only
// One object holds every hook, since they share their maps.
#include "calibrate.c"
#include "census.c"
#include "charge.c"
#include "exec.c"
#include "exit.c"
#include "fork.c"
#include "rss_stat.c"
#include "sweep.c"
#include "witness.c"

char LICENSE[] SEC("license") = "Dual MIT/GPL";
