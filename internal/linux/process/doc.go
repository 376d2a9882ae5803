// Package process is a live process as brood's own /proc shows it: its identity,
// whether it is alive, its files, and the table of all processes. The length of
// a tick and the boot clock are here too.
package process
