package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
)

// Text returns the argument of that name; for an input, that is its path.
func (t *trial) Text(name string) string {
	value, ok := t.args[name]
	if !ok {
		log.Fatalf("the argument %q is missing", name)
	}
	return value
}

// Int returns a whole-number argument.
func (t *trial) Int(name string) int { return must(strconv.Atoi(t.Text(name))) }

// Float returns a numeric argument.
func (t *trial) Float(name string) float64 { return must(strconv.ParseFloat(t.Text(name), 64)) }

// Lines reads a .txt input.
func (t *trial) Lines(name string) []string {
	text := string(must(os.ReadFile(t.Text(name))))
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// Values reads a one-dimensional float64 input.
func (t *trial) Values(name string) []float64 { return mat.Col(nil, 0, t.Matrix(name)) }

// Matrix reads a .npz input as CSR, and a .npy input as dense float64 or float32.
func (t *trial) Matrix(name string) mat.Matrix {
	f := must(os.Open(t.Text(name)))
	defer func() { check(f.Close()) }()
	if filepath.Ext(f.Name()) == ".npz" {
		return must(dataset.ReadNPZ(context.Background(), f))
	}
	return must(dataset.ReadNPY(context.Background(), f))
}
