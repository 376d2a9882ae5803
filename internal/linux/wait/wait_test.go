package wait

import "testing"

func TestWaitsAreMergedAndBounded(t *testing.T) {
	var waits []Wait
	for client := range uint64(1000) {
		waits = append(waits, Wait{On: Thread, Flags: Flags{HasTimeout: client == 7}})
		waits = append(waits, Wait{On: Connection, Socket: client, Flags: Flags{Main: true, Polled: true, Accepted: true}})
	}
	waits = append(waits, Wait{On: Listener, Flags: Flags{Main: true, Polled: true}})
	kept, omitted := tidy(waits)
	if len(kept) != maxWaits || len(kept)+omitted != 1002 {
		t.Fatalf("kept %d, and left out %d", len(kept), omitted)
	}
	if kept[0].On != Listener || kept[1].On != Thread || !kept[1].HasTimeout {
		t.Errorf("the first are %+v", kept[:2])
	}
}
