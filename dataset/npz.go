package dataset

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/james-bowman/sparse"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// ReadNPZ reads a matrix that SciPy's sparse.save_npz wrote, in any of its
// formats (csr, csc, coo, bsr, dia), compressed or not. Rows come out sorted,
// with repeated entries summed. It takes [WithShape], which may enlarge the
// stored shape but not reduce it.
func ReadNPZ(ctx context.Context, r io.Reader, opts ...Option) (*sparse.CSR, error) {
	s, err := newSettings("ReadNPZ", forShape, opts)
	if err != nil {
		return nil, err
	}
	file := sectionOf(r)
	if file == nil {
		raw, err := readAll(ctx, r)
		if err != nil {
			return nil, err
		}
		file = io.NewSectionReader(bytes.NewReader(raw), 0, int64(len(raw)))
	}
	archive, err := openZip(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf("reading the .npz archive: %w", damaged(err))
	}
	z := &npz{archive: archive, size: file.Size()}
	ctx, z.meter = parallel.Track(ctx, len(archive.File)+1)
	if err := z.load(ctx); err != nil {
		return nil, err
	}
	if z.format == "csr" && s.rows < 0 {
		s.rows = z.rows // the file pays for each row with an offset
	}
	if err := s.adoptShape(z.rows, z.cols, len(z.data)); err != nil {
		return nil, err
	}
	x, err := z.matrix(ctx, s)
	if err == nil {
		z.meter.Finish()
	}
	return x, err
}

// adoptShape sets the sizes that were not given to those that a file declares.
func (s *settings) adoptShape(rows, cols, entries int) error {
	if s.rows >= 0 && s.rows < rows || s.cols >= 0 && s.cols < cols {
		return errs.Inputf("the file's shape, %d × %d, does not fit in the one given", rows, cols)
	}
	given := s.rows >= 0
	if s.rows, s.cols = max(s.rows, rows), max(s.cols, cols); given {
		return nil
	}
	return checkRows(rows, entries)
}

func readAll(ctx context.Context, r io.Reader) ([]byte, error) {
	if r == nil {
		return nil, errNoReader
	}
	var raw []byte
	for {
		if err := firstError(ctx.Err(), reserve(&raw, 4096, 0)); err != nil {
			return nil, err
		}
		n, err := r.Read(raw[len(raw):cap(raw)])
		if raw = raw[:len(raw)+n]; isEnd(err) {
			return raw, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// npz is the content of a sparse archive.
type npz struct {
	archive    *zip.Reader
	size       int64
	meter      *parallel.Meter
	format     string
	rows, cols int
	data       []float64
	dataShape  []int
	index      [2][]int // as npzIndexes names them
}

var npzIndexes = map[string][]string{
	"csr": {"indices", "indptr"}, "csc": {"indices", "indptr"}, "bsr": {"indices", "indptr"},
	"coo": {"row", "col"}, "dia": {"offsets"},
}

// trustedRatio is the compression up to which a member's stated size is
// allocated at once.
const trustedRatio = 64

func (z *npz) find(name string) int {
	return slices.IndexFunc(z.archive.File, func(f *zip.File) bool { return f.Name == name+".npy" })
}

// member passes the named array to read, then checks the member's checksum.
func (z *npz) member(name string, read func(*array) error) error {
	k := z.find(name)
	if k < 0 {
		return errs.Damagedf("the archive has no %s.npy, so it is not a matrix from scipy.sparse.save_npz", name)
	}
	f, err := z.archive.File[k].Open()
	var a *array
	if err == nil {
		a, err = openArray(f, trustedRatio*z.size)
	}
	if err == nil {
		err = read(a)
	}
	if err == nil {
		if _, err = f.Read(make([]byte, 1)); isEnd(err) {
			z.meter.Add(1)
			return nil
		} else if err == nil {
			err = errs.Damagedf("there are bytes after the array")
		}
	}
	return fmt.Errorf("%s.npy: %w", name, damaged(err))
}

func (z *npz) integers(ctx context.Context, name string) (values []int, err error) {
	err = z.member(name, func(a *array) error {
		if a.kind != 'i' && a.kind != 'u' {
			return errs.Damagedf("the values are not integers")
		}
		if values, err = readValues[int](ctx, a); err != nil || !a.fortran || len(a.shape) != 2 {
			return err
		}
		return errs.Damagedf("the indices are in Fortran order")
	})
	return values, err
}

func (z *npz) load(ctx context.Context) error {
	err := z.member("format", func(a *array) error {
		text, err := io.ReadAll(io.LimitReader(a.r, 64))
		z.format = strings.ReplaceAll(string(text), "\x00", "") // bytes or UTF-32
		return err
	})
	if err != nil {
		return err
	}
	names, ok := npzIndexes[z.format]
	if !ok {
		return errs.Damagedf("the sparse format %s is unknown", quote(z.format))
	}
	shape, err := z.integers(ctx, "shape")
	if err != nil {
		return err
	}
	if len(shape) != 2 || shape[0] < 0 || shape[1] < 0 {
		return errs.Inputf("the shape %v is not that of a matrix", shape[:min(len(shape), 8)])
	}
	z.rows, z.cols = shape[0], shape[1]
	if z.format == "coo" && z.find("coords") >= 0 {
		names = []string{"coords"}
	}
	err = parallel.For(ctx, 1+len(names), func(_, k int) (err error) {
		if k > 0 {
			z.index[k-1], err = z.integers(ctx, names[k-1])
			return err
		}
		return z.member("data", func(a *array) error {
			if z.dataShape = a.shape; a.fortran && len(a.shape) > 1 {
				return errs.Inputf("the values are in Fortran order; convert the matrix with tocsr first")
			}
			z.data, err = readValues[float64](ctx, a)
			return err
		})
	})
	if coords := z.index[0]; names[0] == "coords" {
		z.index = [2][]int{coords[:len(coords)/2], coords[len(coords)/2:]}
	}
	return err
}

// matrix checks the arrays against the stored shape and gives them s's shape.
func (z *npz) matrix(ctx context.Context, s *settings) (*sparse.CSR, error) {
	b := &Builder{}
	var err error
	switch z.format {
	case "csr":
		if s.rows == z.rows {
			return z.compressedRows(ctx, s.cols)
		}
		b.is, err = expandOffsets(z.index[1], z.rows, len(z.data))
		b.js, b.vals = z.index[0], z.data
	case "csc":
		b.js, err = expandOffsets(z.index[1], z.cols, len(z.data))
		b.is, b.vals = z.index[0], z.data
	case "coo":
		b.is, b.js, b.vals = z.index[0], z.index[1], z.data
	case "bsr":
		err = z.addBlocks(b)
	case "dia":
		err = z.addDiagonals(b)
	}
	if err = firstError(err, ctx.Err()); err != nil {
		return nil, err
	}
	if len(b.is) != len(b.vals) || len(b.js) != len(b.vals) || outside(b.is, z.rows) || outside(b.js, z.cols) {
		return nil, z.misfit()
	}
	return b.build(ctx, s, true)
}

func (z *npz) misfit() error {
	return errs.Damagedf("the indices do not fit %d values in a %d × %d matrix", len(z.data), z.rows, z.cols)
}

func outside(indices []int, n int) bool {
	return slices.ContainsFunc(indices, func(i int) bool { return uint(i) >= uint(n) })
}

// compressedRows takes the arrays as they are.
func (z *npz) compressedRows(ctx context.Context, cols int) (*sparse.CSR, error) {
	if err := checkOffsets(z.index[1], z.rows, len(z.data)); err != nil {
		return nil, err
	}
	m := matrix.Matrix{Rows: z.rows, Cols: z.cols, Form: matrix.Sparse, Ptr: z.index[1], Ind: z.index[0], Val: z.data}
	if len(m.Ind) != len(m.Val) {
		return nil, z.misfit()
	}
	if !m.Sorted() {
		if outside(m.Ind, m.Cols) {
			return nil, z.misfit()
		}
		m.Canonicalize()
	}
	m.Cols = cols
	return finiteCSR(ctx, &m)
}

func checkOffsets(ptr []int, n, entries int) error {
	if len(ptr)-1 != n || ptr[0] != 0 || ptr[n] != entries || !slices.IsSorted(ptr) {
		return errs.Damagedf("indptr is not %d offsets that rise from 0 to %d", n+1, entries)
	}
	return nil
}

// expandOffsets returns, for each entry, which of the n ranges of ptr holds it.
func expandOffsets(ptr []int, n, entries int) ([]int, error) {
	if err := checkOffsets(ptr, n, entries); err != nil {
		return nil, err
	}
	owners := make([]int, entries)
	for i := range n {
		for k := ptr[i]; k < ptr[i+1]; k++ {
			owners[k] = i
		}
	}
	return owners, nil
}

func (z *npz) addBlocks(b *Builder) error {
	if len(z.dataShape) != 3 || z.dataShape[0] != len(z.index[0]) || z.dataShape[1] == 0 || z.dataShape[2] == 0 {
		return z.misfit()
	}
	height, width := z.dataShape[1], z.dataShape[2]
	if outside(z.index[0], z.cols/width) {
		return z.misfit()
	}
	blockRows, err := expandOffsets(z.index[1], z.rows/height, len(z.index[0]))
	if err = firstError(err, b.reserve(len(z.data), 1)); err != nil {
		return err
	}
	for k, v := range z.data {
		if block := k / width / height; v != 0 {
			b.Add(blockRows[block]*height+k/width%height, z.index[0][block]*width+k%width, v)
		}
	}
	return nil
}

func (z *npz) addDiagonals(b *Builder) error {
	if len(z.dataShape) != 2 || z.dataShape[0] != len(z.index[0]) {
		return z.misfit()
	}
	if err := b.reserve(len(z.data), 1); err != nil {
		return err
	}
	for k, v := range z.data {
		j := k % z.dataShape[1]
		if i := j - z.index[0][k/z.dataShape[1]]; v != 0 && i >= 0 && i < z.rows && j < z.cols {
			b.Add(i, j, v)
		}
	}
	return nil
}
