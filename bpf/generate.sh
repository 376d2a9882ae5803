#!/bin/sh
# Compiles c/ for both architectures, and generates the Go types of its records. Run it with `go generate`.
exec go tool bpf2go -cc clang-14 -strip llvm-strip-14 -target amd64,arm64 \
	-type header -type kind -type flag -type figures -type reversed_path -type nesting \
	-type birth_record -type exec_record -type title_record -type memory_record -type exit_record \
	-type freed_record -type file_record -type kill_record -type mark_record -type traffic_record \
	-type port_record -type workdir_record -type cpu_record -type thread_record \
	-type refusal_record -type place -type descriptors_record \
	brood c/brood.c -- -mcpu=v3 -Wall -Werror
