// Command ryuk stands in for Testcontainers' Ryuk, and follows the protocol of its README. Each client sends lines of
// filters. Once no client has been connected for a while, it removes the containers that match, and exits.
package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"net/url"
	"os"
	"time"

	"github.com/moby/moby/client"
)

func main() {
	wait, err := time.ParseDuration(cmp.Or(os.Getenv("RYUK_RECONNECTION_TIMEOUT"), "10s"))
	check(err)
	listener, err := net.Listen("tcp", ":8080")
	check(err)
	log.Print("Started")
	change, lines := make(chan int), make(chan string)
	go func() {
		for {
			conn, err := listener.Accept()
			check(err)
			change <- 1
			go func() {
				for scanner := bufio.NewScanner(conn); scanner.Scan(); fmt.Fprintln(conn, "ACK") {
					lines <- scanner.Text()
				}
				change <- -1
			}()
		}
	}()

	var filters []string
	var abandoned <-chan time.Time
	for clients := 0; ; {
		select {
		case line := <-lines:
			filters = append(filters, line)
		case by := <-change:
			abandoned = nil
			if clients += by; clients == 0 && len(filters) > 0 {
				abandoned = time.After(wait)
			}
		case <-abandoned:
			for _, line := range filters {
				remove(line)
			}
			return
		}
	}
}

func remove(line string) {
	query, err := url.ParseQuery(line)
	check(err)
	engine, err := client.New(client.FromEnv)
	check(err)
	filters := client.Filters{}.Add("label", query["label"]...)
	list, err := engine.ContainerList(context.Background(), client.ContainerListOptions{All: true, Filters: filters})
	check(err)
	for _, container := range list.Items {
		_, err := engine.ContainerRemove(context.Background(), container.ID, client.ContainerRemoveOptions{Force: true})
		check(err)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
