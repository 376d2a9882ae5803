// Package bpf loads brood's kernel programs and turns their records into events.
//
// The programs are in c/, with a file for each hook. They keep tables of the tracked processes, their address
// spaces and their files in memory, and write a record to one ring buffer whenever something happens to them.
// [Source.Collect] reads the ring. All other communication is through global variables and maps.
//
// This is not a public API, and it changes without notice: use package tracker instead. It lies outside
// internal only so that the C code is easy to find.
package bpf

//go:generate sh generate.sh
