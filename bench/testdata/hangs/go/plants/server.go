package orders

import (
	"fmt"
	"net"
	"os"
	"testing"
)

func TestCharges(t *testing.T) {
	// The fake of the bank listens, but nothing serves it.
	bank, err := net.Listen("tcp", "127.0.0.1:"+os.Getenv("PORT"))
	must(t, err)
	defer bank.Close()
	client, err := net.Dial("tcp", bank.Addr().String())
	must(t, err)
	fmt.Fprintln(client, "CHARGE 12")
	planted(t)
	_, err = client.Read(make([]byte, 64))
	must(t, err)
}
