package report

// Refusal is a resource that the kernel has refused to a member, once or many times.
type Refusal struct {
	Resource Resource `json:"resource"`
	Process  string   `json:"process"`
	// Mark is the innermost mark that was open at the first refusal. It is nil for none.
	Mark *string `json:"mark"`
	// At is the time of the first refusal, and LastAt that of the last.
	At     Millis `json:"at_ms"`
	LastAt Millis `json:"last_at_ms"`
	Count  int    `json:"count"`
	// Detail names the limit and its value, as far as they are known: "ulimit -n is 256".
	Detail string `json:"detail"`
	// UsedMost is nil unless the limit has filled gradually, and marks were open meanwhile.
	UsedMost *Use `json:"used_most,omitempty"`
}

// Resource is what a limit applies to.
type Resource string

// Disk stands for bytes and for inodes, and Processes for threads too.
const (
	DiskResource      Resource = "disk"
	FilesResource     Resource = "files"
	ProcessesResource Resource = "processes"
	MemoryResource    Resource = "memory"
)

// Use is how much of a resource a mark has taken and not given back: bytes of disk or memory, or else a count.
type Use struct {
	Mark   string `json:"mark"`
	Amount uint64 `json:"amount"`
}
