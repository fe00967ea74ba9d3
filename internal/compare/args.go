package main

import (
	"encoding/binary"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npz"
	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/matrix"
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
	return strings.Split(strings.TrimSuffix(string(must(os.ReadFile(t.Text(name)))), "\n"), "\n")
}

// Values reads a one-dimensional float64 input.
func (t *trial) Values(name string) []float64 { return mat.Col(nil, 0, t.Matrix(name)) }

// Matrix reads a .npz input as CSR, and a .npy input as dense float64 or float32.
func (t *trial) Matrix(name string) mat.Matrix {
	path := t.Text(name)
	if filepath.Ext(path) == ".npz" {
		return readCSR(path)
	}
	f := must(os.Open(path))
	defer func() { check(f.Close()) }()
	r := must(npy.NewReader(f))
	shape := append(r.Header.Descr.Shape, 1)
	if strings.Contains(r.Header.Descr.Type, "<f4") {
		data := make([]float32, shape[0]*shape[1])
		check(binary.Read(f, binary.LittleEndian, data))
		return must(matrix.NewFloat32(shape[0], shape[1], data))
	}
	if !strings.Contains(r.Header.Descr.Type, "<f8") {
		log.Fatalf("%s holds %s, not float32 or float64", path, r.Header.Descr.Type)
	}
	data := make([]float64, shape[0]*shape[1])
	check(binary.Read(f, binary.LittleEndian, data))
	return mat.NewDense(shape[0], shape[1], data)
}

func readCSR(path string) *sparse.CSR {
	r := must(npz.Open(path))
	defer func() { check(r.Close()) }()
	ints := func(name string) []int {
		var narrow []int32
		check(r.Read(name, &narrow))
		wide := make([]int, len(narrow))
		for i, v := range narrow {
			wide[i] = int(v)
		}
		return wide
	}
	var shape []int64
	var data []float64
	check(r.Read("shape.npy", &shape))
	check(r.Read("data.npy", &data))
	return sparse.NewCSR(int(shape[0]), int(shape[1]), ints("indptr.npy"), ints("indices.npy"), data)
}

// Form is Matrix, stored as the optional argument "form" says: "strided" or
// "transposed" for float64 input, "csc" for sparse input.
func (t *trial) Form(name string) mat.Matrix {
	x := t.Matrix(name)
	rows, cols := x.Dims()
	switch t.args["form"] {
	case "strided":
		part := mat.NewDense(rows, cols+5, nil).Slice(0, rows, 1, cols+1).(*mat.Dense)
		part.Copy(x)
		return part
	case "transposed":
		return mat.DenseCopyOf(x.T()).T()
	case "csc":
		return x.(*sparse.CSR).ToCSC()
	}
	return x
}
