package dataset

import (
	"context"
	"io"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/matrixio"
)

// Open opens a file for any of the readers. If its name ends in .gz it is decompressed as it
// is read, and so is the only file inside a .zip, not counting those that macOS and Windows add.
func Open(name string) (io.ReadCloser, error) { return input.Open(name) }

// ReadTriplets reads lines of row id, column id and value, laid out in any way that [ReadTable]
// accepts. Ids count from 1, may have gaps and may be written as 1.0e+00. Repeated entries add
// up. It uses GOMAXPROCS goroutines, and stops early only if r fails.
//
// It takes [WithFirstID], [WithShape], [WithColumns] or [WithoutColumns] (to pick the three from
// more), and ReadTable's options that state the format.
func ReadTriplets(r io.Reader, opts ...Option) (*sparse.CSR, error) {
	s, err := newSettings("ReadTriplets", forDelimited|forShape|forIDs, opts)
	if err != nil {
		return nil, err
	}
	return matrixio.ReadTriplets(context.Background(), r, s.table, s.shape, s.firstIDOr(1))
}

// ReadGroups reads which group each row of a matrix belongs to. labels holds a group id for
// each row, one a line and from 1; groups has them counted from 0. names, which may be nil,
// holds one name a line for each group. Either may have a header, which among the names is
// known by its wording, such as "name" or "Category".
//
// It takes [WithFirstID] and, for labels, [WithColumns] or [WithoutColumns] (to pick one from
// more) and [ReadTable]'s options that state the format.
func ReadGroups(
	ctx context.Context, labels, names io.Reader, opts ...Option,
) (groups []int, groupNames []string, err error) {
	s, err := newSettings("ReadGroups", forDelimited|forIDs, opts)
	if err != nil {
		return nil, nil, err
	}
	return matrixio.ReadGroups(ctx, labels, names, s.table, s.firstIDOr(1))
}

// firstIDOr returns the first id that was given or, if none was, the format's usual one.
func (s *settings) firstIDOr(usual int) int {
	if s.firstID < 0 {
		return usual
	}
	return s.firstID
}

// ReadMatrixMarket reads a Matrix Market file of real, integer or pattern values. The
// coordinate format gives a *sparse.CSR, with repeated entries summed, and the array format a
// *mat.Dense. Symmetric and skew-symmetric matrices are filled in. Complex values are an error,
// and so is a value of an integer matrix that a float64 would round. It takes [WithShape], which
// may enlarge a sparse matrix but not reduce it.
func ReadMatrixMarket(ctx context.Context, r io.Reader, opts ...Option) (mat.Matrix, error) {
	s, err := newSettings("ReadMatrixMarket", forShape, opts)
	if err != nil {
		return nil, err
	}
	return matrixio.ReadMarket(ctx, r, s.shape)
}

// WriteMatrixMarket writes x in Matrix Market's coordinate format if it is sparse and in the
// array format otherwise. Each value has the fewest digits that read back to the same float64.
func WriteMatrixMarket(ctx context.Context, w io.Writer, x mat.Matrix) error {
	return matrixio.WriteMarket(ctx, w, x)
}

// SVMLight is the content of an svmlight (LIBSVM) file.
type SVMLight struct {
	// X has the features, each row sorted and with repeated ids summed.
	X *sparse.CSR
	// Y has each row's label. It is nil if some row has none or several.
	Y []float64
	// Labels has each row's labels, in ascending order, if Y is nil.
	Labels [][]float64
	// Queries has each row's qid, or is nil if the file has none.
	Queries []int64
	// FirstID is the feature id that became column 0.
	FirstID int
}

// ReadSVMLight reads lines of the form "label qid:7 id:value id:value # comment", where the qid
// is optional and the label may be a list such as 1,4.
//
// Feature ids count from 0 if the file uses 0 or says in scikit-learn's comment that it may, and
// otherwise from 1. To make a test file agree with a training file, pass that one's FirstID to
// [WithFirstID] and its width to [WithShape], the two options that this takes.
func ReadSVMLight(ctx context.Context, r io.Reader, opts ...Option) (*SVMLight, error) {
	s, err := newSettings("ReadSVMLight", forShape|forIDs, opts)
	if err != nil {
		return nil, err
	}
	content, err := matrixio.ReadSVMLight(ctx, r, s.shape, s.firstID)
	return (*SVMLight)(content), err
}

// ReadNPY reads an array that NumPy's save wrote, and nothing after it. float32 and float16
// values give a *[Float32Matrix]; float64, integers and booleans a *mat.Dense. Both byte orders
// and both memory orders are read. An array of one dimension is a column. Complex values,
// objects, NaN, Inf, more than two dimensions and integers that a float64 would round are errors.
func ReadNPY(ctx context.Context, r io.Reader) (mat.Matrix, error) {
	return matrixio.ReadNPY(ctx, r)
}

// WriteNPY writes x so that NumPy's load reads it: as float32 if it is stored so, otherwise as
// float64, in Fortran order if it is stored by column, and with one dimension if it is a
// mat.Vector that is not transposed. A sparse matrix is written with its zeros, if that is within
// the memory limit; [WriteMatrixMarket] keeps it sparse.
func WriteNPY(ctx context.Context, w io.Writer, x mat.Matrix) error {
	return matrixio.WriteNPY(ctx, w, x)
}

// ReadNPZ reads a matrix that SciPy's sparse.save_npz wrote, in any of its formats (csr, csc,
// coo, bsr, dia), compressed or not. Rows come out sorted, with repeated entries summed; booleans
// stay 0 or 1. An array of one dimension is a row. It takes [WithShape], which may enlarge the
// stored shape but not reduce it.
func ReadNPZ(ctx context.Context, r io.Reader, opts ...Option) (*sparse.CSR, error) {
	s, err := newSettings("ReadNPZ", forShape, opts)
	if err != nil {
		return nil, err
	}
	return matrixio.ReadNPZ(ctx, r, s.shape)
}
