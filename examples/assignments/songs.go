package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
)

// fileLayout is the length of a file whose first rows are for training and the
// rest for testing.
type fileLayout struct{ rows, trainRows int }

// uciLayout is YearPredictionMSD's, which keeps each artist on one side.
var uciLayout = fileLayout{rows: 515_345, trainRows: 463_715}

// songs is a regression problem.
type songs struct {
	Source      string // the file's name, or "" for the synthetic stand-in
	Train, Test examples

	// ShortRows is the length of a file too short for the handout's split, or 0.
	ShortRows int
	// TestFrom is the file's first test row, counting from 1.
	TestFrom int
}

// examples is the matrix [X y].
type examples struct {
	xy *mat.Dense
	x  mat.Matrix // a view of xy
	y  []float64
}

func newExamples(xy *mat.Dense) examples {
	rows, cols := xy.Dims()
	return examples{xy, xy.Slice(0, rows, 0, cols-1), mat.Col(nil, cols-1, xy)}
}

// Rows returns n.
func (e examples) Rows() int { return len(e.y) }

// Features returns d.
func (e examples) Features() int { return e.xy.RawMatrix().Cols - 1 }

// note is the line under a figure's title.
func (s *songs) note() string {
	return origin(s.Source) + fmt.Sprintf("%s training rows of %d features", count(s.Train.Rows()), s.Train.Features())
}

// readSongs takes the first rows of the layout's training and test parts. If the
// file ends before the last of them, it is divided in the layout's proportion.
func readSongs(ctx context.Context, path string, layout fileLayout, want sizes, p progress) (*songs, error) {
	var train, test *dataset.Table
	read := func(title string, table **dataset.Table, first, rows int) (err error) {
		for range p.steps(title, 1) {
			err = readFile(path, func(r io.Reader) (err error) {
				*table, err = dataset.ReadTable(ctx, r, dataset.WithTarget("1"), dataset.WithRows(first, rows))
				return err
			})
		}
		return err
	}
	if err := read("reading test rows", &test, layout.trainRows, want.testRows); err != nil {
		return nil, err
	}
	short := len(test.Y) < want.testRows
	trainRows := want.trainRows
	if short {
		trainRows = -1 // all of the file
	}
	if err := read("reading training rows", &train, 0, trainRows); err != nil {
		return nil, err
	}

	s := &songs{Source: filepath.Base(path), TestFrom: layout.trainRows + 1}
	testFirst, testRows := 0, want.testRows
	if short {
		s.ShortRows, test = len(train.Y), train
		testFirst = int(int64(s.ShortRows) * int64(layout.trainRows) / int64(layout.rows))
		s.TestFrom, trainRows, testRows = testFirst+1, min(testFirst, want.trainRows), min(s.ShortRows-testFirst, want.testRows)
	}
	if features := len(train.Names); features < 2 || trainRows <= features {
		return nil, fmt.Errorf("%s has %d training rows of %d features: it needs the year and then 2 or more features in each row, "+
			"and more training rows than features", path, trainRows, features)
	}
	s.Train, s.Test = takeRows(train, 0, trainRows), takeRows(test, testFirst, testRows)
	return s, nil
}

func takeRows(t *dataset.Table, first, rows int) examples {
	features := len(t.Names)
	xy := mat.NewDense(rows, features+1, nil)
	for i := range rows {
		row := xy.RawRowView(i)
		mat.Row(row[:features], first+i, t.X)
		row[features] = t.Y[first+i]
	}
	return newExamples(xy)
}
