package matrixio

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/parallel"
)

// An .npz file is a zip archive of .npy arrays. save_npz writes format.npy, shape.npy, data.npy
// and the format's indices. This file reads the arrays, and scipy.go makes a matrix of them.

// npzIndexes names the arrays that each of SciPy's formats has besides its data. In the three
// compressed formats, indices[indptr[i]:indptr[i+1]] belong to row i, column i or row i of blocks.
var npzIndexes = map[string][]string{
	"csr": {"indices", "indptr"},
	"csc": {"indices", "indptr"},
	"bsr": {"indices", "indptr"},
	"coo": {"row", "col"},
	"dia": {"offsets"},
}

// trustedRatio is the compression up to which a member's stated size is allocated at once. A member
// that claims over this many times the archive's size gets its memory only as its data arrives.
const trustedRatio = 64

// npz is a sparse archive being read.
type npz struct {
	archive *zip.Reader
	size    int64 // of the archive, in bytes
	budget  input.Budget
	meter   *parallel.Meter
	scipyMatrix
}

// ReadNPZ reads a matrix that SciPy's sparse.save_npz wrote.
func ReadNPZ(ctx context.Context, r io.Reader, shape Shape) (*sparse.CSR, error) {
	var z npz
	if err := z.open(ctx, r); err != nil {
		return nil, err
	}
	// Progress counts the members as they are read, and one step for making the matrix.
	ctx, z.meter = parallel.Track(ctx, len(z.archive.File)+1)
	if err := z.readHead(ctx); err != nil {
		return nil, err
	}
	if err := z.readArrays(ctx); err != nil {
		return nil, err
	}
	x, err := z.csr(ctx, shape, &z.budget)
	if err == nil {
		z.meter.Finish()
	}
	return x, err
}

// open finds the archive's directory. That is at the end, so a stream is read whole.
func (z *npz) open(ctx context.Context, r io.Reader) (err error) {
	if err := errs.NotNil("the reader", r); err != nil {
		return err
	}
	file, ok := input.Section(r)
	if !ok {
		raw, err := input.ReadAll(ctx, r, &z.budget)
		if err != nil {
			return err
		}
		file = io.NewSectionReader(bytes.NewReader(raw), 0, int64(len(raw)))
	}
	z.size = file.Size()
	if z.archive, err = input.OpenZip(file, z.size); err != nil {
		return fmt.Errorf("reading the .npz archive: %w", input.Damaged(err))
	}
	return nil
}

// find returns the position of the named array in the archive, or -1.
func (z *npz) find(name string) int {
	return slices.IndexFunc(z.archive.File, func(f *zip.File) bool { return f.Name == name+".npy" })
}

// member is an array of the archive whose header has been read.
type member struct {
	*array
	name string // without .npy
}

// openMember reads the header of the named array, and pays for its values at 8 bytes each.
func (z *npz) openMember(name string) (member, error) {
	m := member{name: name}
	k := z.find(name)
	if k < 0 {
		return m, errs.Damagedf("the archive has no %s.npy, so it is not a matrix from "+
			"scipy.sparse.save_npz", name)
	}
	f, err := z.archive.File[k].Open()
	if err == nil {
		m.array, err = openArray(f, trustedRatio*z.size)
	}
	if err == nil {
		err = z.budget.Spend(m.count, 8*m.copies())
	}
	return m, m.explain(err)
}

// explain adds the member's name to an error.
func (m member) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s.npy: %w", m.name, input.Damaged(err))
}

// readMember returns a member's values in C's order. It reads to the end, where the archive
// checks the checksum.
func readMember[T element](ctx context.Context, m member) ([]T, error) {
	values, err := readValues[T](ctx, m.array)
	if err != nil {
		return nil, m.explain(err)
	}
	if _, err := m.r.Read(make([]byte, 1)); !input.IsEnd(err) {
		return nil, m.explain(cmp.Or(err, errs.Damagedf("there are bytes after the array")))
	}
	if m.copies() > 1 {
		values = fromFortran(values, m.shape)
	}
	return values, nil
}

// readIndices is readMember for an array that must hold integers.
func readIndices(ctx context.Context, m member) ([]int, error) {
	// Converting a float would silently cut off its fraction.
	if m.kind != 'i' && m.kind != 'u' {
		return nil, m.explain(errs.Damagedf("the values are not integers"))
	}
	return readMember[int](ctx, m)
}

// fromFortran reorders the values of an array so that its last index varies fastest.
func fromFortran[T element](values []T, shape []int) []T {
	out := make([]T, len(values))
	for k, v := range values {
		// k's digits, lowest first, are the indices; they become the digits highest first.
		rest, at := k, 0
		for _, n := range shape {
			at = at*n + rest%n
			rest /= n
		}
		out[at] = v
	}
	return out
}

// readHead reads the format and the shape.
func (z *npz) readHead(ctx context.Context) error {
	m, err := z.openMember("format")
	if err != nil {
		return err
	}
	// The format is an array of one short string.
	text, err := io.ReadAll(io.LimitReader(m.r, 64))
	if err != nil {
		return m.explain(err)
	}
	z.format = strings.ReplaceAll(string(text), "\x00", "") // bytes or UTF-32
	if _, known := npzIndexes[z.format]; !known {
		return errs.Damagedf("the sparse format %s is unknown", input.Quote(z.format))
	}
	if m, err = z.openMember("shape"); err != nil {
		return err
	}
	shape, err := readIndices(ctx, m)
	if err != nil {
		return err
	}
	// SciPy's arrays may have one dimension. Such a one is read as a row.
	z.vector = len(shape) == 1
	if z.vector {
		shape = []int{1, shape[0]}
	}
	if len(shape) != 2 || shape[0] < 0 || shape[1] < 0 {
		return errs.Inputf("the shape %v is not that of a matrix", shape[:min(len(shape), 8)])
	}
	z.rows, z.cols = shape[0], shape[1]
	return nil
}

// readArrays decompresses the data and the indices side by side, once all are paid for.
func (z *npz) readArrays(ctx context.Context) error {
	names := npzIndexes[z.format]
	// SciPy may store coo's indices as one array, with a row for each dimension.
	hasCoords := z.format == "coo" && z.find("coords") >= 0
	if hasCoords {
		names = []string{"coords"}
	}
	var members []member
	for _, name := range append([]string{"data"}, names...) {
		m, err := z.openMember(name)
		if err != nil {
			return err
		}
		members = append(members, m)
	}
	z.dataShape = members[0].shape
	z.boolean = members[0].kind == 'b'
	err := parallel.For(ctx, len(members), func(_, k int) (err error) {
		defer z.meter.Add(1)
		if k == 0 {
			z.data, err = readMember[float64](ctx, members[k])
		} else {
			z.index[k-1], err = readIndices(ctx, members[k])
		}
		return err
	})
	// coords is in C's order by now: all the rows, and then all the columns.
	coords := z.index[0]
	switch {
	case err != nil:
		return err
	case hasCoords && z.vector:
		// A vector has only columns, all in row 0.
		z.index = [2][]int{make([]int, len(coords)), coords}
		return z.budget.Spend(len(coords), 8)
	case hasCoords:
		z.index = [2][]int{coords[:len(coords)/2], coords[len(coords)/2:]}
	}
	return nil
}
