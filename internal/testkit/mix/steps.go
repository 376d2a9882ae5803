package mix

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	files = 3
	// The random steps use only the first usedBlocks of an arena or a file, and at most maxBlocks at once.
	usedBlocks = 16
	maxBlocks  = 10
)

// owner says who has added a block of a file.
type owner uint8

const (
	nobody owner = iota
	theJob
	theOutsider
)

// play is the state of one mix.
type play struct {
	random               *rand.Rand
	job, outsider        tree
	cgroup               string
	files                [files][usedBlocks]owner
	hasOutsider, hasLazy bool
	swaps, isPlain       bool
	lastCommand          string
}

func choose[T any](p *play, options ...T) T { return options[p.random.IntN(len(options))] }

func (p *play) randomStep() error {
	steps := []func() error{
		p.touch, p.touch, p.touchInTwo, p.drop, p.fork, p.fork, p.exec, p.end, p.spawn, p.changeSegment,
		p.changeFile, p.changeFile,
	}
	if p.hasLazy {
		steps = append(steps, p.changeLazy, p.changeLazy, p.changeLazy)
	}
	if p.swaps {
		steps = append(steps, p.swapOut, p.swapOut)
	}
	return choose(p, steps...)()
}

func (p *play) swapOut() error {
	amount := fmt.Sprint(1+p.random.IntN(16), "M")
	p.lastCommand = "reclaim " + amount
	// If the cgroup has less, the write fails with EAGAIN, on which an os.File would wait for ever.
	fd, err := unix.Open(filepath.Join(p.cgroup, "memory.reclaim"), unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if _, err := unix.Write(fd, []byte(amount)); !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
		return err
	}
	return nil
}

// lastStep often takes enough memory for a new peak, which then has any error that the sum has gathered.
func (p *play) lastStep() error {
	return p.tell(&p.job, p.member(), "arena touch %d %d", usedBlocks, choose(p, 1, 32))
}

// tell gives an actor a command, and waits until it is done.
func (p *play) tell(t *tree, number int, format string, args ...any) error {
	_, err := p.ask(t, number, format, args...)
	return err
}

// ask is like tell, and returns the PID that has answered.
func (p *play) ask(t *tree, number int, format string, args ...any) (pid int, err error) {
	command := fmt.Sprintf(format, args...)
	p.lastCommand = fmt.Sprintf("member %d: %s", number, command)
	if t == &p.outsider {
		p.lastCommand = "outsider: " + command
	}
	if err := t.send(number, command); err != nil {
		return 0, err
	}
	return t.awaitAnswer()
}

func (p *play) members() (numbers []int) {
	for number, a := range p.job.actors {
		if a != nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (p *play) member() int { return choose(p, p.members()...) }

func (p *play) blocks() (start, count int) {
	start = p.random.IntN(usedBlocks)
	return start, 1 + p.random.IntN(min(usedBlocks-start, maxBlocks))
}

func (p *play) changeMemory(object string, verbs ...string) error {
	start, count := p.blocks()
	return p.tell(&p.job, p.member(), "%s %s %d %d", object, choose(p, verbs...), start, count)
}

// touch takes new pages, and copies inherited ones.
func (p *play) touch() error { return p.changeMemory("arena", "touch", "thread") }

func (p *play) drop() error { return p.changeMemory("arena", "unmap", "discard") }

func (p *play) changeLazy() error {
	p.isPlain = false
	return p.changeMemory("lazy", "touch", "free")
}

// touchInTwo has two members work at the same time, unless it chooses one twice.
func (p *play) touchInTwo() error {
	number := p.member()
	start, count := p.blocks()
	first := fmt.Sprintf("arena touch %d %d", start, count)
	if err := errors.Join(p.job.send(number, first), p.touch()); err != nil {
		return err
	}
	p.lastCommand += fmt.Sprintf(", beside member %d: %s", number, first)
	_, err := p.job.awaitAnswer()
	return err
}

func (p *play) fork() error {
	child := slices.Index(p.job.actors[:], nil)
	if child < 0 {
		return p.end()
	}
	parent := p.member()
	pid, err := p.ask(&p.job, parent, "process fork 0 %d", child)
	p.job.actors[child] = &actor{pid: pid, segments: p.job.actors[parent].segments}
	return err
}

func (p *play) exec() error {
	number := p.member()
	clear(p.job.actors[number].segments[:])
	return p.tell(&p.job, number, "process exec 0 0")
}

// spawn runs short programs, one after another.
func (p *play) spawn() error {
	return p.tell(&p.job, p.member(), "process %s 0 %d", choose(p, "spawn", "vfork"), 1+p.random.IntN(8))
}

func (p *play) end() error {
	if len(p.members()) == 1 {
		return p.fork()
	}
	number := p.member()
	p.lastCommand = fmt.Sprintf("member %d ends", number)
	return p.job.end(number, choose(p, false, true))
}

func (p *play) changeSegment() error {
	number, index := p.member(), p.random.IntN(segments)
	segment := &p.job.actors[number].segments[index]
	if *segment != nil {
		*segment = nil
		return p.tell(&p.job, number, "segment drop %d 0", index)
	}
	_, count := p.blocks()
	*segment = &count
	return p.tell(&p.job, number, "segment %s %d %d", choose(p, "anonymous", "memfd", "sysv"), index, count)
}

// writeOlderFile runs before the job.
func (p *play) writeOlderFile() error {
	if !p.hasOutsider {
		return nil
	}
	return p.changeFileAs(theOutsider, "write")
}

// changeFile lets the outsider free the job's pages in any mix, since that must widen no range.
func (p *play) changeFile() error {
	verb, by := choose(p, "write", "write", "map", "punch", "truncate", "remove"), choose(p, theJob, theJob, theOutsider)
	if (verb == "write" || verb == "map") && !p.hasOutsider {
		by = theJob
	}
	return p.changeFileAs(by, verb)
}

func (p *play) changeFileAs(by owner, verb string) error {
	index := p.random.IntN(files)
	file := p.files[index][:]
	start, count := p.blocks()
	switch verb {
	case "punch":
		clear(file[start : start+count])
	case "truncate":
		clear(file[start:])
	case "remove":
		clear(file)
	default:
		for i := start; i < start+count; i++ {
			if file[i] == nobody {
				file[i] = by
			}
		}
		p.isPlain = p.isPlain && !(slices.Contains(file, theJob) && slices.Contains(file, theOutsider))
	}
	t, number := &p.outsider, 0
	if by == theJob {
		t, number = &p.job, p.member()
	}
	return p.tell(t, number, "file%d %s %d %d", index, verb, start, count)
}
