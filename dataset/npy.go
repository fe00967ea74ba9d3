package dataset

import (
	"context"
	"encoding/binary"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/parallel"
)

// The .npy format is read here, not by npyio, because that allocates whatever a
// header claims, panics on a damaged one, and converts values one call at a time.

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 16
	blockBytes   = 1 << 17
)

// ReadNPY reads an array that NumPy's save wrote, and nothing after it. float32
// and float16 values give a *[Float32Matrix]; float64, integers and booleans a
// *mat.Dense. Both byte orders and both memory orders are read. An array of one
// dimension is a column. Complex values, objects, NaN, Inf, more than two
// dimensions and integers that a float64 would round are errors.
func ReadNPY(ctx context.Context, r io.Reader) (mat.Matrix, error) {
	if r == nil {
		return nil, errNoReader
	}
	a, err := openArray(r, sizeOf(r))
	if err != nil {
		return nil, err
	}
	if len(a.shape) > 2 {
		return nil, errs.Inputf("the array has shape %v; reshape it to two dimensions", a.shape)
	}
	ctx, a.meter = parallel.Track(ctx, a.count)
	shape := append(slices.Clone(a.shape), 1, 1)
	m := matrix.Matrix{Rows: shape[0], Cols: shape[1]}
	if a.kind == 'f' && a.size <= 4 {
		m.Form = matrix.Dense32
		m.Val32, err = readValues[float32](ctx, a)
	} else {
		m.Val, err = readValues[float64](ctx, a)
	}
	if m.Stride = m.Cols; err == nil && a.fortran && a.count > 0 {
		m.Rows, m.Cols, m.Stride = m.Cols, m.Rows, m.Rows
		m, err = m.Transpose(ctx)
	}
	if err == nil && (a.suspect.Load() || a.kind == 'f' && a.size == 2) {
		err = m.CheckFinite(ctx, "the array")
	}
	switch {
	case err != nil:
		return nil, err
	case m.Form == matrix.Dense32:
		return Float32(m.Rows, m.Cols, m.Val32)
	}
	return matrix.AsDense(m.Rows, m.Cols, m.Val), nil
}

// array is a .npy stream whose header has been read.
type array struct {
	r       io.Reader
	known   int64 // bytes that r is sure to have, or close to it
	kind    byte  // NumPy's letter: f, i, u, b, S or U
	size    int   // of an element, in bytes
	swapped bool  // its byte order is not this machine's
	fortran bool
	shape   []int
	count   int
	suspect atomic.Bool // some value is not finite
	meter   *parallel.Meter
}

var (
	npyType  = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([a-zA-Z])(\d{0,4})[^'"]*['"]|\[)`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)

	bigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1
)

func openArray(r io.Reader, known int64) (*array, error) {
	header, err := readNPYHeader(r)
	if err != nil {
		return nil, err
	}
	dtype, order, shape := npyType.FindStringSubmatch(header), npyOrder.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	switch {
	case dtype == nil || order == nil || shape == nil:
		return nil, errs.Damagedf("the .npy header %s lacks a type, order or shape", quote(header))
	case dtype[2] == "":
		return nil, errs.Inputf("the array has named fields; save a plain array of numbers")
	}
	a := &array{r: r, known: known, kind: dtype[2][0], fortran: order[1] == "True"}
	a.size, _ = strconv.Atoi(dtype[3]) // an object has no size
	a.swapped = dtype[1] == ">" && !bigEndian || dtype[1] == "<" && bigEndian
	count := 1.0
	for _, field := range strings.FieldsFunc(shape[1], func(c rune) bool { return c < '0' || c > '9' }) {
		n, err := strconv.Atoi(field)
		if count *= float64(n); err != nil || count > maxID {
			return nil, tooLargef("the array has shape %s", quote(shape[1]))
		}
		a.shape = append(a.shape, n)
	}
	if a.count = int(count); a.count == 0 {
		return a, checkEmpty(0, slices.Max(a.shape))
	}
	return a, nil
}

func readNPYHeader(r io.Reader) (string, error) {
	start := make([]byte, 12)
	n, err := io.ReadFull(r, start[:10])
	switch {
	case strings.HasPrefix(string(start), "PK"):
		return "", errs.Damagedf("this is an archive, not a .npy file (ReadNPZ reads a sparse .npz)")
	case !strings.HasPrefix(npyMagic, string(start[:min(n, 6)])):
		return "", errs.Damagedf("this is not a .npy file")
	case err != nil:
		return "", damaged(err)
	case start[6] == 2 || start[6] == 3:
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return "", damaged(err)
		}
	case start[6] != 1:
		return "", errs.Damagedf(".npy version %d is unknown", start[6])
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > maxNPYHeader {
		return "", errs.Damagedf("the .npy header claims %d bytes, past the limit of %d", length, maxNPYHeader)
	}
	header := make([]byte, length)
	if _, err := io.ReadFull(r, header); err != nil {
		return "", damaged(err)
	}
	return string(header), nil
}
