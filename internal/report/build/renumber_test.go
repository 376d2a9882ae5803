package build

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/moby/sys/user"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/track/event"
)

// notIDs lists the report's strings that hold no id of a process. A new string fails
// the test until it is either listed here or renumbered.
var notIDs = strings.Fields(`
	Report.Schema Report.Source Report.Warnings Evidence.Reasons Evidence.MarkDoubts Span.Outcome
	Resolution.Memory Totals.PeakMemoryDoubts Timing.Pace CPU.Cause CPU.Unknown
	Job.ID Job.DaemonClients Job.ContainerTracking Job.Container CI.System CI.Project CI.Job CI.Run CI.Commit
	Job.Name CI.Pipeline CI.PipelineRun CI.Branch CI.Tag
	Host.Name Host.Kernel Host.Arch Host.BootID Host.CPUModel Host.Brood Stopped.Cause Stopped.Marks
	Stopped.To Signal.To Signal.From Gate.Name Gate.Verdict Gate.Message
	Browser.Family Browser.Profile Container.ID Container.Name Container.Engine Mark.Name Mark.Kind Workers.Label
	Death.Cause Death.Scope Death.Mark Sender.Name Leak.Mark Leak.Outcome Leak.Reason
	Activity.State Activity.WaitsUnknown Wait.On Wait.Detail Wait.Mark Activity.SuspendedBy
	Chain.Mark Chain.Verdict Link.State
	Failure.Mark Refusal.Resource Refusal.Mark Refusal.Detail Use.Mark
	Report.WorkersUnknown Zombie.ParentName Profile.Path Profile.Reason
	Sample.ByRole Sample.ByLabel Folded.Executable Process.Role Process.Container Process.Mark Process.PeakMark
	Program.Label Program.Name Program.Executable Program.Script Program.StartScripts Program.Flags Program.Argv`)

// addedByClients lists the ids that only a client adds to a report, in its own numbers.
var addedByClients = []string{"Gate.Processes"}

// walk calls visit with each string and number below a value, and the name of its
// field. It gives every nil pointer, slice and map one element on the way.
func walk(v reflect.Value, field string, visit func(field string, v reflect.Value)) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		walk(v.Elem(), field, visit)
	case reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		walk(v.Index(0), field, visit)
	case reflect.Map:
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		for k, e := range v.Seq2() {
			key.Set(k)
			element.Set(e)
		}
		walk(key, field, visit)
		walk(element, field, visit)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element)
	case reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); f.IsExported() {
				walk(v.Field(i), v.Type().Name()+"."+f.Name, visit)
			}
		}
	default:
		visit(field, v)
	}
}

// numbers is how one reader identifies a process and its user.
type numbers struct {
	id                            string
	pid, namespacePID, ticks, uid int
}

const hostsID = "5000-70000000000"

var onHost = numbers{id: hostsID, pid: 5000, namespacePID: 7, ticks: 7000, uid: 101_000}

// reportIn returns a report in which every field that can name a process names the same one.
func reportIn(n numbers) *report.Report {
	r := new(report.Report)
	walk(reflect.ValueOf(r), "", func(field string, v reflect.Value) {
		set := func(value any) { v.Set(reflect.ValueOf(value).Convert(v.Type())) }
		switch {
		case v.Kind() == reflect.String && (slices.Contains(notIDs, field) || slices.Contains(addedByClients, field)):
			set(hostsID) // It must not change, even though it looks like an id.
		case v.Kind() == reflect.String:
			set(n.id)
		case v.Kind() == reflect.Bool:
		case strings.HasSuffix(field, "NamespacePID"):
			set(n.namespacePID)
		case strings.Contains(field, "PID"):
			set(n.pid)
		case strings.Contains(field, "Ticks"):
			set(n.ticks)
		case strings.Contains(field, "UID"):
			set(n.uid)
		}
	})
	return r
}

var container = process.Numbering{
	Namespace: event.ID{PID: 4000, Start: 1}, Offset: event.Time(5 * time.Second),
	Users: []user.IDMap{{ID: 0, ParentID: 100_000, Count: 1 << 16}},
}

func TestRenumberReachesEveryField(t *testing.T) {
	earlier := process.Numbering{Offset: event.Time(-5 * time.Second)}
	fewUsers := process.Numbering{Users: []user.IDMap{{ParentID: 100_000, Count: 1000}}}
	for name, c := range map[string]struct {
		to   process.Numbering
		want numbers
	}{
		"a container":    {container, numbers{"7-75000000000", 7, 0, 7500, 1000}},
		"only a clock":   {earlier, numbers{"5000-65000000000", 5000, 7, 6500, 101_000}},
		"an unknown UID": {fewUsers, numbers{hostsID, 5000, 7, 7000, 65534}},
	} {
		r := reportIn(onHost)
		Renumber(r, c.to)
		if diff := cmp.Diff(reportIn(c.want), r); diff != "" {
			t.Errorf("for %s (-want +got):\n%s", name, diff)
		}
	}
}

// A report that was just built shares its strings and programs, unlike one that was read.
func TestRenumberConvertsWhatIsSharedOnce(t *testing.T) {
	// The first process's new id is the second's old one, and the new UID is in the map too.
	to := process.Numbering{Namespace: container.Namespace, Users: []user.IDMap{{ID: 0, ParentID: 10, Count: 100}}}
	program := &report.Program{UID: new(uint32(50))}
	r := &report.Report{Processes: []report.Process{
		{ID: "9-1", NamespacePID: 8, Program: program}, {ID: "8-1", NamespacePID: 7, Program: program},
	}}
	first := &r.Processes[0].ID
	r.Processes[1].Parent = first
	r.Leaks = []report.Leak{{Root: "8-1", Owner: first}}
	r.AtMemoryPeak = []report.Part{{Process: first}}
	Renumber(r, to)
	got := []string{
		r.Processes[0].ID, *r.Processes[1].Parent, *r.Leaks[0].Owner, *r.AtMemoryPeak[0].Process,
		r.Processes[1].ID, r.Leaks[0].Root,
	}
	if want := []string{"8-1", "8-1", "8-1", "8-1", "7-1", "7-1"}; !slices.Equal(got, want) || *program.UID != 40 {
		t.Errorf("the ids are %v and the UID %d, want %v and 40", got, *program.UID, want)
	}
}
