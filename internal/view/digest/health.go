package digest

import "github.com/brood/brood/internal/report"

// DiedOfSignal reports whether a signal has ended the command, or the process where the job's failure began. A member's
// signal is no death, but a count of no deaths would then seem to deny it.
func DiedOfSignal(r *report.Report) bool {
	if r.Job.Stopped != nil {
		return false
	}
	index := r.Index()
	isSignalled := func(id string) bool {
		exit := index.Process(id).Exit
		return exit != nil && exit.Signal != nil
	}
	return isSignalled(r.Job.Root) || r.Failure != nil && !r.Failure.Outlived && isSignalled(r.Failure.Process)
}

// NoneCrashed is what [NoDeaths] says if it is sure.
const NoneCrashed = "none crashed"

// NoDeaths returns the words for a report that counts no death, if there are any. A runtime can turn a crash into an
// exit code without a trace, so only a job that has not failed is said to have had none.
func NoDeaths(r *report.Report) string {
	switch status := r.Job.Status; {
	case DiedOfSignal(r):
		return ""
	case !r.Evidence.Complete || r.Job.Stopped != nil || status != nil && *status != 0:
		return "no crash seen"
	}
	return NoneCrashed
}
