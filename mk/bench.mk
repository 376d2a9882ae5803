BENCH_PACKAGES = gcc libc6-dev util-linux
BENCH_PEERS = libbpf-tools bpftrace forkstat python3-psutil time linux-perf autoconf iproute2 $(JAVA_PACKAGES)
# Which benchmarks run and how often, as in: make bench BENCH_FLAGS='-run storm -n 3'
BENCH_FLAGS ?=

.PHONY: bench bench-scale bench-go bench-programs

bench: bench-programs browser node-modules kernels ## measure brood beside its peers; needs root
	@$(INSTALL_PACKAGES) $(BENCH_PEERS) $(PYTEST_PACKAGES)
	@bin/bench $(BENCH_FLAGS)

bench-scale: bench-programs ## track up to a million processes in one job; needs root
	@bin/bench -run '^scale' $(BENCH_FLAGS)

bench-go: ## run the Go benchmarks of every package
	go test -run '^$$' -bench . -benchmem -p 1 $(TEST_FLAGS) $(PACKAGES)

bench-programs: build scenario
	@$(INSTALL_PACKAGES) $(BENCH_PACKAGES)
	$(CC) -O2 -Wall -Wextra -Werror -static -pthread -o bin/loops bench/work/loops.c
	go build -o bin/bench ./bench
