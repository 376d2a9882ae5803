package event

// Symptom is a sign that a process is about to die, although its wait status will not say why.
type Symptom uint8

// All but the first two are messages that a runtime has printed.
const (
	NoSymptom Symptom = iota
	// InHandler is a fault or an abort. With [Exit.OwnExit], the thread has exited from the signal's handler.
	InHandler
	// GoFault is Go's panic for a bad address, after a fault.
	GoFault
	// NoMemory is a runtime's message that it has no memory, after the kernel has refused it some.
	NoMemory
	// NodeHeap and JavaHeap say that the heap is full. JavaMemory is another OutOfMemoryError that ends a JVM.
	NodeHeap
	JavaHeap
	JavaMemory
	// NodeGivesUp begins Node's report on a lack of memory, before it says which kind.
	NodeGivesUp
)
