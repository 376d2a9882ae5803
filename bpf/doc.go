// Package bpf loads brood's kernel programs and turns their records into events.
//
// It is not a public API. It lies outside internal only so that its C code is
// easy to find, and it changes without notice. Programs should use tracker.
package bpf

//go:generate go tool bpf2go -cc clang-14 -strip llvm-strip-14 -target amd64,arm64 -type header -type figures -type reversed_path -type birth_record -type exec_record -type title_record -type memory_record -type exit_record -type freed_record -type shared_record -type kill_record -type mark_record -type traffic_record -type nesting -type kind -type flag brood c/brood.c -- -mcpu=v3 -Wall -Werror
