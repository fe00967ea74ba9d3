package matrixio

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
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/parallel"
)

// A .npy file is a magic string, a version, a header, and then the elements with no gaps. The
// header is the text of a Python dictionary:
//
//	{'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }
//
// descr gives the byte order, the kind of element and its size in bytes. This file reads the
// header, and elements.go the rest.
//
// The format is read here, not by npyio, because that allocates whatever a header claims,
// panics on a damaged one, and converts values one call at a time.

const (
	npyMagic     = "\x93NUMPY"
	maxNPYHeader = 1 << 16 // bytes; that of a plain array takes about a hundred
)

// The header's keys may come in any order, so each has its own pattern. A descr that is a list
// describes named fields, and matches with its groups empty. Python 2 wrote sizes such as 3L.
var (
	npyType = regexp.MustCompile(
		`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([a-zA-Z])(\d{0,4})[^'"]*['"]|\[)`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
)

// bigEndian is the byte order of this machine.
var bigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// ReadNPY reads one array, in float32 if it is stored in that or less, and nothing after it.
func ReadNPY(ctx context.Context, r io.Reader) (mat.Matrix, error) {
	if err := errs.NotNil("the reader", r); err != nil {
		return nil, err
	}
	a, err := openArray(r, input.Size(r))
	if err != nil {
		return nil, err
	}
	if len(a.shape) > 2 {
		return nil, errs.Inputf("the array has shape %v; reshape it to two dimensions", a.shape)
	}
	ctx, a.meter = parallel.Track(ctx, a.count)
	// A missing dimension is 1, which makes a vector a column and a scalar 1 × 1.
	shape := append(slices.Clone(a.shape), 1, 1)
	m := matrix.Matrix{Rows: shape[0], Cols: shape[1], Stride: shape[1]}
	if a.kind == 'f' && a.size <= 4 {
		m.Form = matrix.Dense32
	}
	if err := memory.Fits("the array", a.count, a.copies(), m.Form.ValueSize()); err != nil {
		return nil, err
	}
	if m.Form == matrix.Dense32 {
		m.Val32, err = readValues[float32](ctx, a)
	} else {
		m.Val, err = readValues[float64](ctx, a)
	}
	// Values in Fortran order are the transpose in C's.
	if err == nil && a.copies() > 1 {
		m.Rows, m.Cols = m.Cols, m.Rows
		m.Stride = m.Cols
		m, err = m.Transpose(ctx)
	}
	// The blocks were tested as they came. This second pass only names the place.
	if err == nil && a.suspect.Load() {
		err = m.CheckFinite(ctx, "the array")
	}
	if err != nil {
		return nil, err
	}
	return m.Public(), nil
}

// array is a .npy stream whose header has been read.
type array struct {
	r       io.Reader
	known   int64 // bytes that r is sure to have, or close to it
	kind    byte  // NumPy's letter: f, i, u, b, S or U
	size    int   // of an element, in bytes
	swapped bool  // its byte order is not this machine's
	fortran bool  // its first index varies fastest
	shape   []int
	count   int         // of the elements: the product of shape
	suspect atomic.Bool // some value may not be finite
	meter   *parallel.Meter
}

// copies returns how many times the values are in memory while they are put in C's order. The two
// orders are the same if one dimension holds all the elements.
func (a *array) copies() int {
	if a.fortran && a.count > 0 && len(a.shape) > 1 && slices.Max(a.shape) < a.count {
		return 2
	}
	return 1
}

// openArray reads the header, and leaves r at the values. known is as in array.
func openArray(r io.Reader, known int64) (*array, error) {
	header, err := readNPYHeader(r)
	if err != nil {
		return nil, err
	}
	dtype := npyType.FindStringSubmatch(header)
	order := npyOrder.FindStringSubmatch(header)
	shape := npyShape.FindStringSubmatch(header)
	switch {
	case dtype == nil || order == nil || shape == nil:
		return nil, errs.Damagedf("the .npy header %s lacks a type, order or shape",
			input.Quote(header))
	case dtype[2] == "":
		return nil, errs.Inputf("the array has named fields; save a plain array of numbers")
	}
	a := &array{r: r, known: known, kind: dtype[2][0], fortran: order[1] == "True"}
	a.size, _ = strconv.Atoi(dtype[3]) // an object has no size
	a.swapped = dtype[1] == ">" && !bigEndian || dtype[1] == "<" && bigEndian
	// The product is a float, which cannot overflow.
	count := 1.0
	notDigit := func(c rune) bool { return c < '0' || c > '9' }
	for field := range strings.FieldsFuncSeq(shape[1], notDigit) {
		n, err := strconv.Atoi(field)
		count *= float64(n)
		if err != nil || count > maxID {
			return nil, errs.TooLargef("the array has shape %s", input.Quote(shape[1]))
		}
		a.shape = append(a.shape, n)
	}
	a.count = int(count)
	// Some dimension is 0, so the count has not bounded the others.
	if a.count == 0 {
		return a, checkEmpty(0, slices.Max(a.shape))
	}
	return a, nil
}

// readNPYHeader reads the magic string, two bytes of version, the header's length in two bytes
// (four from version 2 on) and the header.
func readNPYHeader(r io.Reader) (string, error) {
	start := make([]byte, 12)
	n, err := io.ReadFull(r, start[:10])
	version := start[len(npyMagic)]
	switch {
	case strings.HasPrefix(string(start), "PK"):
		return "", errs.Damagedf("this is an archive, not a .npy file (ReadNPZ reads a sparse .npz)")
	// Only the bytes that came are compared, so a file cut inside the magic is called truncated.
	case !strings.HasPrefix(npyMagic, string(start[:min(n, len(npyMagic))])):
		return "", errs.Damagedf("this is not a .npy file")
	case err != nil:
		return "", input.Damaged(err)
	case version == 2 || version == 3:
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return "", input.Damaged(err)
		}
	case version != 1:
		return "", errs.Damagedf(".npy version %d is unknown", version)
	}
	// In version 1 the upper two bytes were not read, and are zero.
	length := binary.LittleEndian.Uint32(start[8:])
	if length > maxNPYHeader {
		return "", errs.Damagedf("the .npy header claims %d bytes, past the limit of %d",
			length, maxNPYHeader)
	}
	header := make([]byte, length)
	if _, err := io.ReadFull(r, header); err != nil {
		return "", input.Damaged(err)
	}
	return string(header), nil
}
