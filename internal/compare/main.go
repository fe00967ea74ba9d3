// Command compare is the Go half of compare.py, which runs it once for each
// timing. It runs one trial and prints the best time and any extra figures as
// JSON.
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
	profile = flag.String("profile", "", "write a CPU profile of the timed runs, which then fill -seconds")
)

// trials is filled by the init function of each area's file.
var trials = map[string]func(ctx context.Context, t *trial){}

// trial holds one timing's arguments and results.
type trial struct {
	args map[string]string

	Seconds float64            `json:"seconds"`
	Figures map[string]float64 `json:"figures"` // extra results, such as recall
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	run, ok := trials[flag.Arg(0)]
	if !ok {
		log.Fatalf("no trial is named %q; compare.py runs this program", flag.Arg(0))
	}
	t := &trial{args: map[string]string{}, Seconds: math.Inf(1), Figures: map[string]float64{}}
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
	start := time.Now()
	for i := 0; i == 0 || (i < *repeat || *profile != "") && time.Since(start).Seconds() < *seconds; i++ {
		if *profile == "" || t.Seconds > 2e-3 { // it would swamp the profile of a short call
			runtime.GC() // as Python frees the previous result
		}
		begin := time.Now()
		work()
		t.Seconds = min(t.Seconds, time.Since(begin).Seconds())
	}
}

// Loop is Time for work that may be too short to time alone: each run repeats it
// for about a millisecond.
func (t *trial) Loop(work func()) {
	work() // a first call may fill tables, and would make the runs too short
	calls := 0
	for start := time.Now(); time.Since(start) < time.Millisecond; calls++ {
		work()
	}
	t.Time(func() {
		for range calls {
			work()
		}
	})
	t.Seconds /= float64(calls)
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
