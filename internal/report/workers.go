package report

// Workers is like processes that ran tests side by side, each with its descendants.
// The figures are from the moment at which the job held the most beside them.
type Workers struct {
	Count int `json:"count"`
	// Label is what each of them is called.
	Label string `json:"label"`
	// BaseBytes is what the job held without them, and EachBytes what one added on average.
	BaseBytes uint64 `json:"base_bytes"`
	EachBytes uint64 `json:"each_bytes"`
	// Fit is how many the job's room holds. It is nil if the room is unknown.
	Fit *int `json:"fit"`
}

// FitIn returns how many workers so many bytes hold beside the rest of the job.
func (w *Workers) FitIn(room *uint64) *int {
	if room == nil || w.EachBytes == 0 {
		return nil
	}
	return new(int((*room - min(*room, w.BaseBytes)) / w.EachBytes))
}
