OUT ?= ../../bin/scenario

$(OUT): $(wildcard *.c *.h) Makefile
	@mkdir -p $(@D)
	$(CC) -O1 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -static -pthread -o $@ *.c
