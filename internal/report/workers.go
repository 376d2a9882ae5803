package report

// Workers describes processes of one kind that ran tests side by side, each with its descendants.
// The figures are from the moment at which the job held the most while they ran.
type Workers struct {
	Count int `json:"count"`
	// Label is what each of them is called.
	Label string `json:"label"`
	// BaseBytes is what the job held without them, and EachBytes what one added on average.
	BaseBytes uint64 `json:"base_bytes"`
	EachBytes uint64 `json:"each_bytes"`
	// Fit is how many would fit in Host.RoomBytes. It is nil if that is unknown.
	Fit *int `json:"fit"`
}

// FitIn returns how many workers fit in room bytes beside the rest of the job, or nil if that is unknown.
func (w *Workers) FitIn(room *uint64) *int {
	if room == nil || w.EachBytes == 0 {
		return nil
	}
	return new(int((*room - min(*room, w.BaseBytes)) / w.EachBytes))
}
