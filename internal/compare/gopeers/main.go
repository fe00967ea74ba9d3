// Command gopeers times this library beside james-bowman/nlp and its sparse
// package, on generated data, and prints the ratios. It is a module of its own
// to keep nlp out of the library's go.mod. An argument keeps only the cases whose
// name contains it.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"
	"time"
)

func main() {
	fmt.Printf("%-38s %12s  %-6s %12s %9s\n", "case", "highdim", "peer", "time", "ratio")
	for _, area := range []func(){metrics, searches, transforms} {
		area()
	}
}

// compare prints one row.
func compare(name string, ours func(), peerName string, peer func()) {
	if len(os.Args) > 1 && !strings.Contains(name, os.Args[1]) {
		return
	}
	a, b := best(ours), best(peer)
	fmt.Printf("%-38s %12v  %-6s %12v %8.1f×\n", name, a, peerName, b, float64(b)/float64(a))
}

// best returns the least time of one call, over runs of a millisecond or more
// that take about a fifth of a second in all.
func best(call func()) time.Duration {
	least, repeats := time.Hour, 1
	for begin := time.Now(); time.Since(begin) < 200*time.Millisecond; {
		start := time.Now()
		for range repeats {
			call()
		}
		took := time.Since(start)
		if least = min(least, took/time.Duration(repeats)); took < time.Millisecond {
			repeats *= 2
			least = time.Hour
		}
	}
	return least
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
