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

// songs is a regression problem: to predict a song's year from features of its sound.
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
	y  []float64  // a copy of its last column
}

// newExamples takes the last column of xy for y.
func newExamples(xy *mat.Dense) examples {
	rows, cols := xy.Dims()
	return examples{xy: xy, x: xy.Slice(0, rows, 0, cols-1), y: mat.Col(nil, cols-1, xy)}
}

// Rows returns n.
func (e examples) Rows() int { return len(e.y) }

// Features returns d.
func (e examples) Features() int { return e.xy.RawMatrix().Cols - 1 }

// note is the line under a figure's title.
func (s *songs) note() string {
	return fmt.Sprintf("%s: %s training rows of %d features",
		origin(s.Source), count(s.Train.Rows()), s.Train.Features())
}

// readSongs takes the first rows of the layout's training and test parts. If the
// file ends before the last of them, it is divided in the layout's proportion.
func readSongs(
	ctx context.Context, path string, layout fileLayout, want sizes, p progress,
) (*songs, error) {
	// The test rows come first, as they show whether the file is whole.
	test, err := readSongRows(ctx, path, layout.trainRows, want.testRows, p)
	if err != nil {
		return nil, err
	}
	if len(test.Y) < want.testRows {
		return readShortSongs(ctx, path, layout, want, p)
	}
	train, err := readSongRows(ctx, path, 0, want.trainRows, p)
	if err != nil {
		return nil, err
	}
	if err := checkTraining(path, len(train.Y), len(train.Names)); err != nil {
		return nil, err
	}
	return &songs{
		Source:   filepath.Base(path),
		Train:    takeRows(train, 0, len(train.Y)),
		Test:     takeRows(test, 0, len(test.Y)),
		TestFrom: layout.trainRows + 1,
	}, nil
}

// readShortSongs divides a file in the layout's proportion.
func readShortSongs(
	ctx context.Context, path string, layout fileLayout, want sizes, p progress,
) (*songs, error) {
	const allRows = -1
	table, err := readSongRows(ctx, path, 0, allRows, p)
	if err != nil {
		return nil, err
	}
	rows := len(table.Y)
	// The product can pass the range of a 32-bit int.
	testFirst := int(int64(rows) * int64(layout.trainRows) / int64(layout.rows))
	trainRows := min(testFirst, want.trainRows)
	if err := checkTraining(path, trainRows, len(table.Names)); err != nil {
		return nil, err
	}
	return &songs{
		Source:    filepath.Base(path),
		Train:     takeRows(table, 0, trainRows),
		Test:      takeRows(table, testFirst, min(rows-testFirst, want.testRows)),
		ShortRows: rows,
		TestFrom:  testFirst + 1,
	}, nil
}

// readSongRows reads some rows of a file whose first column is the year.
func readSongRows(
	ctx context.Context, path string, first, rows int, p progress,
) (table *dataset.Table, err error) {
	for range p.steps("reading songs", 1) { // one step, to show the title meanwhile
		err = readFile(path, func(r io.Reader) (err error) {
			table, err = dataset.ReadTable(ctx, r, dataset.WithTarget("1"), dataset.WithRows(first, rows))
			return err
		})
	}
	return table, err
}

// checkTraining refuses a problem that is not overdetermined, or whose ⌈d ln d⌉ is 0.
func checkTraining(path string, rows, features int) error {
	if features < 2 || rows <= features {
		return fmt.Errorf("%s has %d training rows of %d features: it needs the year and then "+
			"2 or more features in each row, and more training rows than features",
			path, rows, features)
	}
	return nil
}

// takeRows copies rows of a table into [X y].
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
