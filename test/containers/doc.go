// Package containers holds the tests that need a real container engine.
//
// They have the build tag "guest", and run as root in a QEMU guest with systemd,
// Docker and Podman, and no network. The one test with the tag "containers" boots
// that guest, and `make test-containers` runs it.
package containers
