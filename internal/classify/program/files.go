package program

// RunsWholeFiles reports whether the program is of a harness that never divides a file's tests among its workers.
func (n *Names) RunsWholeFiles() bool {
	return n.Tool == "jest" || n.Tool == jestWorker || n.Tool == vitestWorker
}
