// Command recallcurve draws queries a second against recall, one panel for each
// file. A file's lines are NAME,RECALL,QUERIES_A_SECOND, as the cases nn/partitions-* and
// lsh/curve-* of internal/compare write them.
//
// Usage:
//
//	recallcurve [-out FILE.png] [-note TEXT] FILE.csv...
package main

import (
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"image/color"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/examples/internal/printable"
)

func main() {
	log.SetFlags(0)
	out := flag.String("out", "recall-curve.png", "the figure's file")
	note := flag.String("note", "", "a line under the title")
	flag.Parse()
	if err := run(*out, *note, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(out, note string, files []string) error {
	if len(files) == 0 {
		return errors.New("name at least one file of NAME,RECALL,QUERIES_A_SECOND lines")
	}
	var panels chart.Panels
	for _, file := range files {
		series, err := read(file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		name := strings.TrimSuffix(filepath.Base(file), ".csv")
		name = name[strings.Index(name, "-")+1:] // curve-fashion is about fashion
		panels = append(panels, chart.Panel{
			X:      chart.Axis{Label: "measured recall: " + printable.Short(name, 30)},
			Y:      chart.Axis{Label: "queries a second", Log: true},
			Series: series,
		})
	}
	return chart.Figure{Title: "Speed against recall", Note: note, Body: panels}.Save(out)
}

// read returns a series for each name in the file.
func read(file string) (series []chart.Series, err error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	r := csv.NewReader(f)
	r.FieldsPerRecord = 3
	records, err := r.ReadAll()
	for _, rec := range records {
		recall, errX := strconv.ParseFloat(rec[1], 64)
		rate, errY := strconv.ParseFloat(rec[2], 64)
		if err := errors.Join(errX, errY); err != nil {
			return nil, err
		}
		if !(rate > 0) {
			return nil, fmt.Errorf("%v queries a second have no place on a logarithmic axis", rate)
		}
		name := printable.Short(rec[0], 40)
		i := slices.IndexFunc(series, func(s chart.Series) bool { return s.Name == name })
		if i < 0 {
			i = len(series)
			series = append(series, chart.Series{
				Name: name, Line: chart.Solid, Color: colours[i%len(colours)], Mark: marks[i%len(marks)],
			})
		}
		series[i].Add(recall, rate)
	}
	return series, err
}

var (
	colours = []color.Color{chart.Blue, chart.Green, chart.Orange, chart.Purple}
	marks   = []chart.Mark{chart.Circle, chart.Triangle, chart.Square, chart.Ring}
)
