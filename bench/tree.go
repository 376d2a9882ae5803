package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
)

const treeSize = 500

func tree(e *env) (figures []figure, err error) {
	cmd := e.command(e.loops("tree", treeSize)...)
	stdin, awaitReady, err := startPiped(cmd)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, stdin.Close(), cmd.Wait()) }()
	if err := awaitReady(); err != nil {
		return nil, err
	}
	root := strconv.Itoa(cmd.Process.Pid)

	var brood, startUp, psutil time.Duration
	scans := []func() error{
		func() (err error) { brood, err = e.broodOnTree(root); return },
		func() (err error) { psutil, err = e.psutilOnTree(root); return },
	}
	// This is a warm-up: the first read of a process makes the kernel build its entries in /proc.
	if err := runInOrder(scans); err != nil {
		return nil, err
	}
	timeStartUp := func() (err error) { _, startUp, err = e.timed(e.brood("version")...); return }
	err = e.runRotated(append(scans, timeStartUp)...)
	return []figure{
		millis("`brood rss --tree`: the whole process", brood),
		millis("brood's start-up, as `brood version`", startUp),
		millis("psutil: the walk, without Python's start-up", psutil),
		ratio("brood's speed against psutil's", psutil, brood).atLeast(3),
	}, err
}

func (e *env) broodOnTree(root string) (time.Duration, error) {
	output, took, err := e.timed(e.brood("rss", "--json", "--tree", root)...)
	if err != nil {
		return 0, err
	}
	var found struct{ Processes int }
	if err := json.Unmarshal(output, &found); err != nil {
		return 0, fmt.Errorf("read the output of brood rss: %w", err)
	}
	return took, checkTree("brood", found.Processes)
}

func (e *env) psutilOnTree(root string) (time.Duration, error) {
	if err := e.execute(append(e.poller("once"), root)...); err != nil {
		return 0, err
	}
	found, err := e.readPollerResult()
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
