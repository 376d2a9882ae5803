package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const treeSize = 500

func tree(l *lab) (figures []figure, err error) {
	cmd := l.command(l.loops("tree", treeSize)...)
	stdin, grown, err := startPiped(cmd)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stdin.Close(), cmd.Wait()) }()
	if err := grown(); err != nil {
		return nil, err
	}
	root := strconv.Itoa(cmd.Process.Pid)

	// The first look at a process makes the kernel build its entries in /proc.
	if _, err := l.broodOnTree(root); err != nil {
		return nil, err
	}
	if _, err := l.psutilOnTree(root); err != nil {
		return nil, err
	}
	var brood, startUp, psutil time.Duration
	err = l.inTurn(
		func() (err error) { brood, err = l.broodOnTree(root); return },
		func() (err error) { psutil, err = l.psutilOnTree(root); return },
		func() (err error) { _, startUp, err = l.timed(l.brood("version")...); return },
	)
	return []figure{
		millis("`brood rss --tree`: the whole process", brood),
		millis("brood's start-up, as `brood version`", startUp),
		millis("psutil: the walk, without Python's start-up", psutil),
		ratio("brood's speed against psutil's", psutil, brood).atLeast(3),
	}, err
}

func (l *lab) broodOnTree(root string) (time.Duration, error) {
	output, took, err := l.timed(l.brood("rss", "--json", "--tree", root)...)
	if err != nil {
		return 0, err
	}
	var found struct{ Processes int }
	if err := json.Unmarshal(output, &found); err != nil {
		return 0, fmt.Errorf("read the output of brood rss: %w", err)
	}
	return took, checkTree("brood", found.Processes)
}

func (l *lab) psutilOnTree(root string) (time.Duration, error) {
	if _, _, err := l.timed(append(l.poller("once"), root)...); err != nil {
		return 0, err
	}
	found, err := l.readPolled()
	if err != nil {
		return 0, err
	}
	return time.Duration(found.Seconds * float64(time.Second)), checkTree("psutil", found.Processes)
}

func checkTree(tool string, found int) error {
	if found != treeSize {
		return fmt.Errorf("%s found %d of the tree's %d processes", tool, found, treeSize)
	}
	return nil
}
