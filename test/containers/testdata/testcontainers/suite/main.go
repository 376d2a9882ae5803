// Command suite uses Testcontainers as a test suite does: it starts a container, and leaves it for Ryuk to remove.
// It prints the container's ID, and exits when its input ends. With an argument, it only prints the name of Ryuk's
// image.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/testcontainers/testcontainers-go"
)

func main() {
	if len(os.Args) > 1 {
		fmt.Println(testcontainers.ReaperDefaultImage)
		return
	}
	container, err := testcontainers.Run(context.Background(), "test",
		testcontainers.WithCmd("sh", "-c", "trap exit TERM; sleep 600 & wait"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(container.GetContainerID())
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		log.Fatal(err)
	}
}
