package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

// save includes the table's schema, by which apply reads a new file into the same columns.
func (r *regression) save(ctx context.Context, path string) error {
	// By way of a buffer, so that a refusal leaves an earlier file as it was.
	var saved bytes.Buffer
	if err := r.model.Save(ctx, &saved, r.table.Schema); err != nil {
		return err
	}
	return os.WriteFile(path, saved.Bytes(), 0o666)
}

// apply prints a prediction and its interval for each row of the table, by its line in the file.
func apply(ctx context.Context, c config, stdout io.Writer) error {
	f, err := os.Open(c.apply)
	if err != nil {
		return err
	}
	model, schema, err := leverage.LoadModel(ctx, bufio.NewReader(f))
	if err := errors.Join(err, f.Close()); err != nil {
		return fmt.Errorf("%s: %w", c.apply, err)
	}
	// New rows may have these columns with nothing in them yet.
	schema.Target, schema.Groups = "", ""
	table, err := readTable(ctx, c.file, append(c.reading, dataset.WithSchema(schema)))
	if err != nil {
		return err
	}
	// Predict would refuse the whole table for one undetermined row, where Intervals flags it.
	predictions, err := model.Intervals(ctx, table.X, level, sketch.WithWeights(table.Weights))
	if err != nil {
		return err
	}

	out := csv.NewWriter(stdout) // Error reports any failure of Write
	_ = out.Write([]string{"line", "prediction", "low", "high", "note"})
	for i, p := range predictions {
		note := ""
		switch {
		case p.Undetermined:
			note = "undetermined"
		case schema.Weights != "" && table.Weights == nil:
			note = "an interval needs the row's weight"
		}
		line := strconv.Itoa(table.Lines[i])
		_ = out.Write([]string{line, cell(p.Value), cell(p.Low), cell(p.High), note})
	}
	out.Flush()
	return out.Error()
}

// cell leaves a value without meaning blank.
func cell(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', 12, 64)
}
