// Command compare is the Go half of compare.py, which runs it once for each
// timing. It runs one trial, prints the best time and any extra figures as JSON,
// and writes the trial's answer to a file for comparison with the peer's.
//
// Usage:
//
//	compare [flags] TRIAL [NAME=VALUE...]
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"math"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"
)

var (
	repeat  = flag.Int("repeat", 7, "keep the best of this many runs")
	seconds = flag.Float64("seconds", 2, "start no further run after this long")
	profile = flag.String("profile", "", "write a CPU profile of runs that fill -seconds")
	answer  = flag.String("answer", "", "write the answer to this .npy file")
)

// trials holds each trial by the name that a case passes to run.ours. The init function of each
// area's file adds its own. A trial reads its arguments, calls t.Time on the work, and then
// records an answer. Whatever it does outside t.Time is not timed.
var trials = map[string]func(ctx context.Context, t *trial){}

// trial holds one timing's arguments and results.
type trial struct {
	args map[string]string // from the command line, by name

	Seconds float64            `json:"seconds"` // the best time
	Figures map[string]float64 `json:"figures"` // extra results, such as recall
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	run, ok := trials[flag.Arg(0)]
	if !ok {
		log.Fatalf("no trial is named %q; compare.py runs this program", flag.Arg(0))
	}
	t := &trial{args: map[string]string{}, Figures: map[string]float64{}}
	for _, arg := range flag.Args()[1:] {
		name, value, _ := strings.Cut(arg, "=")
		t.args[name] = value
	}
	run(context.Background(), t)
	check(json.NewEncoder(os.Stdout).Encode(t))
}

// Time sets t.Seconds to the best time of work. A trial whose work is a loop of
// short calls divides t.Seconds afterwards.
func (t *trial) Time(work func()) {
	if *profile != "" {
		f := must(os.Create(*profile))
		check(pprof.StartCPUProfile(f))
		defer func() {
			pprof.StopCPUProfile()
			check(f.Close())
		}()
	}
	t.Seconds = math.Inf(1)
	start := time.Now()
	for runs := 1; ; runs++ {
		runtime.GC() // as Python frees the previous result
		begin := time.Now()
		work()
		t.Seconds = min(t.Seconds, time.Since(begin).Seconds())
		// A profile needs many samples, so it runs for all the seconds whatever -repeat says.
		if time.Since(start).Seconds() >= *seconds || runs >= *repeat && *profile == "" {
			return
		}
	}
}

// heapGrowth returns the bytes that build leaves in use.
func heapGrowth(build func()) float64 {
	heap := func() float64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // the first only retires pooled workspace
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc)
	}
	before := heap()
	build()
	return heap() - before
}

// check ends the program if err is not nil.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// must returns v, or ends the program if err is not nil.
func must[T any](v T, err error) T {
	check(err)
	return v
}
