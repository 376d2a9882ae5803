package build

import (
	"cmp"
	"fmt"
	"path"
	"strconv"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/track/event"
)

var resources = [event.Resources]report.Resource{
	event.DiskResource: report.DiskResource, event.FilesResource: report.FilesResource,
	event.TasksResource: report.ProcessesResource, event.MemoryResource: report.MemoryResource,
}

// addLimits leaves the limits nil if the source cannot see them.
func (b *builder) addLimits(r *report.Report) {
	if b.RefusedTasks > 0 {
		warn(r, "pids.max has refused %s in the job's cgroup; brood cannot see to which process",
			text.Count(b.RefusedTasks, "new process or thread", "new processes or threads"))
	}
	if !b.SeesRefusals {
		return
	}
	r.Limits = make([]report.Refusal, len(b.Refusals))
	for i, from := range b.Refusals {
		r.Limits[i] = report.Refusal{
			Resource: resources[from.Last.Limit.Resource()], Process: b.process(from.Last.Process).ID, Mark: from.Mark,
			At: b.since(from.FirstAt), LastAt: b.since(from.Last.At), Count: from.Count, Detail: describeLimit(from.Last),
		}
		if use := from.UsedMost; use != nil {
			r.Limits[i].UsedMost = &report.Use{Mark: use.Mark, Amount: uint64(use.Amount)}
		}
	}
	if b.OmittedRefusals > 0 {
		warn(r, "the list of limits lacks %s", text.Count(b.OmittedRefusals, "more refusal", "more refusals"))
	}
}

// settings names the limits as those who want to raise them have to.
var settings = map[event.Limit]string{
	event.OpenFilesLimit:    "ulimit -n",
	event.HostFilesLimit:    "fs.file-max",
	event.WatchersLimit:     "fs.inotify.max_user_instances",
	event.WatchesLimit:      "fs.inotify.max_user_watches",
	event.UserTasksLimit:    "ulimit -u",
	event.CgroupTasksLimit:  "pids.max",
	event.OtherTasksLimit:   "a limit such as kernel.threads-max or kernel.pid_max",
	event.AddressSpaceLimit: "ulimit -v",
	event.DataLimit:         "ulimit -d",
	event.MappingsLimit:     "vm.max_map_count",
}

// describeLimit returns a clause such as "ulimit -n is 256".
func describeLimit(r event.Refusal) string {
	switch {
	case r.Limit.Resource() == event.DiskResource:
		return describeDisk(r)
	case r.Limit == event.OtherMemoryLimit && r.Value == 0:
		return "the kernel had no memory for a new process"
	case r.Limit == event.OtherMemoryLimit:
		return "the kernel did not grant " + text.Bytes(r.Value)
	case r.Value == 0:
		return settings[r.Limit] + " was reached"
	case r.Limit == event.AddressSpaceLimit, r.Limit == event.DataLimit:
		return settings[r.Limit] + " is " + text.Bytes(r.Value)
	}
	return settings[r.Limit] + " is " + strconv.FormatUint(r.Value, 10)
}

func describeDisk(r event.Refusal) string {
	disk := "a file system"
	if r.Path != "" {
		disk = "the file system of " + path.Dir(r.Path)
	}
	disk = cmp.Or(r.MountPoint, disk)
	switch {
	case r.Limit == event.QuotaLimit:
		return "the quota on " + disk + " is used up"
	case r.Limit == event.InodeLimit:
		return disk + " has no inodes left"
	case r.Value > 0:
		return fmt.Sprintf("%s is full (%s)", disk, text.Bytes(r.Value))
	}
	return disk + " is full"
}
