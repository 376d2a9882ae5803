package process

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Heritage is what a process has from its creator, and keeps when that ends.
type Heritage struct {
	// Group and Session are 0 if their leader is outside this /proc.
	Group, Session int
	// Stack and Code are addresses that exec chose at random, and that only a
	// fork passes on. They are 0 if they are not random, or hidden from us.
	Stack, Code uint64
}

// Heritage reads the fields of stat that package procfs leaves out.
func (d Dir) Heritage() (Heritage, error) {
	stat, err := d.Read("stat")
	if err != nil {
		return Heritage{}, err
	}
	heritage, err := parseHeritage(stat)
	return heritage, d.explain("stat", err)
}

func parseHeritage(stat []byte) (h Heritage, err error) {
	const (
		pgrp, session, flags, startCode, startStack = 5, 6, 9, 26, 28 // as in proc_pid_stat(5)
		firstAfterName                              = 3
		randomized                                  = 0x00400000 // PF_RANDOMIZE
	)
	nameEnd := bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd+1:]))
	if nameEnd < 0 || len(fields) <= startStack-firstAfterName {
		return h, errors.New("too few fields")
	}
	number := func(field, bits int) uint64 {
		n, bad := strconv.ParseUint(fields[field-firstAfterName], 10, bits)
		if bad != nil {
			err = fmt.Errorf("field %d is malformed", field)
		}
		return n
	}
	h.Group, h.Session = int(number(pgrp, 31)), int(number(session, 31))
	if stack := number(startStack, 64); stack != 0 && number(flags, 32)&randomized != 0 {
		h.Stack, h.Code = stack, number(startCode, 64)
	}
	if err != nil {
		return Heritage{}, err
	}
	return h, nil
}

// IsInitName reports whether a name is one that the init of a host or of a user's session has.
func IsInitName(name string) bool { return name == "systemd" || name == "init" }
