package process

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Inherited holds the attributes that a process inherits through fork. It keeps them
// when its parent ends, so they can show where an orphan came from.
type Inherited struct {
	// Group and Session are 0 if their leader is outside this /proc.
	Group, Session int
	// Stack and Code are addresses that exec chose at random, so only a fork
	// repeats them. They are 0 if they are not random, or may not be read.
	Stack, Code uint64
}

// Inherited reads the inherited attributes from the process's stat file.
func (d Dir) Inherited() (Inherited, error) {
	stat, err := d.Read("stat")
	if err != nil {
		return Inherited{}, err
	}
	inherited, err := parseInherited(stat)
	return inherited, d.wrapError("stat", err)
}

func parseInherited(stat []byte) (inherited Inherited, err error) {
	// The fields are numbered as in proc_pid_stat(5).
	const (
		firstAfterName = 3
		pgrp           = 5
		session        = 6
		flags          = 9
		startCode      = 26
		startStack     = 28
	)
	const pfRandomize = 0x00400000 // PF_RANDOMIZE
	nameEnd := bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[nameEnd+1:]))
	if nameEnd < 0 || len(fields) <= startStack-firstAfterName {
		return inherited, errors.New("too few fields")
	}
	number := func(field, bits int) uint64 {
		n, parseErr := strconv.ParseUint(fields[field-firstAfterName], 10, bits)
		if parseErr != nil {
			err = fmt.Errorf("field %d is malformed", field)
		}
		return n
	}
	inherited.Group = int(number(pgrp, 31))
	inherited.Session = int(number(session, 31))
	if stack := number(startStack, 64); stack != 0 && number(flags, 32)&pfRandomize != 0 {
		inherited.Stack = stack
		inherited.Code = number(startCode, 64)
	}
	if err != nil {
		return Inherited{}, err
	}
	return inherited, nil
}
