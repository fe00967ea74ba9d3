package dataset

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
)

// ReadMatrixMarket reads a Matrix Market file of real, integer or pattern
// values. The coordinate format gives a *sparse.CSR, with repeated entries
// summed, and the array format a *mat.Dense. Symmetric and skew-symmetric
// matrices are filled in. Complex values are an error. It takes [WithShape],
// which may enlarge a sparse matrix but not reduce it.
func ReadMatrixMarket(ctx context.Context, r io.Reader, opts ...Option) (mat.Matrix, error) {
	s, err := newSettings("ReadMatrixMarket", forShape, opts)
	if err != nil {
		return nil, err
	}
	src, err := newSource(r)
	if err != nil {
		return nil, err
	}
	m := &market{src: src}
	if err := m.readBanner(); err != nil {
		return nil, err
	}
	if err := m.readSizes(); err != nil {
		return nil, err
	}
	if m.coordinate {
		return m.readEntries(ctx, s)
	}
	if s.rows >= 0 && s.rows != m.rows || s.cols >= 0 && s.cols != m.cols {
		return nil, errs.Inputf("the file's array is %d × %d, not the shape given", m.rows, m.cols)
	}
	return m.readArray(ctx)
}

// market is a Matrix Market file being read.
type market struct {
	src                 *source
	coordinate, pattern bool
	mirror              float64 // what an entry is multiplied by across the diagonal
	rows, cols, entries int
}

var mirrors = map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}

// nextLine returns the next line that is not blank.
func (m *market) nextLine() ([]byte, error) {
	for {
		line, err := m.src.readLine()
		if isEnd(err) {
			return nil, errs.Damagedf("the file ends before its line of sizes")
		}
		if line = trim(line); len(line) > 0 || err != nil {
			return line, err
		}
	}
}

func (m *market) readBanner() error {
	line, err := m.nextLine()
	if err != nil {
		return err
	}
	words := strings.Fields(strings.ToLower(string(line[:min(len(line), 1024)])))
	if len(words) != 5 || strings.TrimLeft(words[0], "%") != "matrixmarket" {
		return errs.Inputf("line %d: %s is not a banner like \"%%%%MatrixMarket matrix coordinate real general\"", m.src.line-1, quote(line))
	}
	var known bool
	m.coordinate, m.pattern = words[2] == "coordinate", words[3] == "pattern"
	m.mirror, known = mirrors[words[4]]
	switch {
	case words[3] == "complex":
		return errComplex
	case !known || words[1] != "matrix" || !m.coordinate && (words[2] != "array" || m.pattern) ||
		!slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, words[3]):
		return errs.Inputf("line %d: %s is not a known kind of matrix", m.src.line-1, quote(strings.Join(words[1:], " ")))
	}
	return nil
}

func (m *market) readSizes() error {
	line, err := m.nextLine()
	for err == nil && line[0] == '%' {
		line, err = m.nextLine()
	}
	if err != nil {
		return err
	}
	sizes, fields := []*int{&m.rows, &m.cols, &m.entries}, bytes.Fields(line[:min(len(line), 1024)])
	if !m.coordinate {
		sizes = sizes[:2]
	}
	for k, size := range sizes {
		v, ok := 0.0, len(fields) == len(sizes)
		if ok {
			v, ok = plainNumber(fields[k], '.')
		}
		if ok && v > maxID {
			return tooLargef("line %d: the size %g is past the limit of %d", m.src.line-1, v, maxID)
		}
		if *size = int(v); !ok || v < 0 || float64(*size) != v {
			return errs.Inputf("line %d: %s is not %d sizes", m.src.line-1, quote(line), len(sizes))
		}
	}
	if m.mirror != 0 && m.rows != m.cols {
		return errs.Inputf("line %d: a symmetric matrix cannot be %d × %d", m.src.line-1, m.rows, m.cols)
	}
	return nil
}

// each hands the body's rows to commit, and checks their number.
func (m *market) each(ctx context.Context, width int, commit func(*rowParser, *rows, float64) error) error {
	l := &layout{dialect: dialect{' ', '%', width, notation{decimal: '.', plain: true}}, filled: width}
	p, count := newRowParser(m.src, l, []int{0, 1, 2}[:width]), 0
	if m.coordinate {
		p.ids = 2
	}
	err := p.each(ctx, m.src, func(part *rows, c chunk) error {
		if room := m.entries - count; len(part.lines) > room {
			return errs.Inputf("line %d: there are more than the %d entries declared", part.lines[room], m.entries)
		}
		if count += len(part.lines); c.done > 0 && count > 0 {
			c.done = max(c.done/2, float64(count)/float64(m.entries)) // the header is trusted only so far
		}
		return commit(p, part, c.done)
	})
	if err == nil && count < m.entries {
		return errs.Damagedf("the file ends after %d of its %d entries", count, m.entries)
	}
	return err
}

func (m *market) readEntries(ctx context.Context, s *settings) (mat.Matrix, error) {
	// The declared number of entries is checked before the rows are allocated.
	if err := s.adoptShape(m.rows, m.cols, m.entries); err != nil {
		return nil, err
	}
	width := 3
	if m.pattern {
		width = 2
	}
	var b Builder
	err := m.each(ctx, width, func(p *rowParser, part *rows, done float64) error {
		return b.addRows(p, part, done, [2]idRange{{1, m.rows, true}, {1, m.cols, true}})
	})
	if err == nil && m.mirror != 0 {
		err = b.addMirror(m.mirror)
	}
	if err != nil {
		return nil, err
	}
	x, err := b.build(ctx, s, true)
	if err != nil {
		return nil, err
	}
	return x, nil
}

// addMirror adds each entry, times sign, on the other side of the diagonal.
func (b *Builder) addMirror(sign float64) error {
	if err := b.reserve(len(b.is), 1); err != nil {
		return err
	}
	for k, i := range b.is {
		if j, v := b.js[k], b.vals[k]; i != j {
			b.Add(j, i, sign*v)
		}
	}
	return nil
}

func (m *market) readArray(ctx context.Context) (mat.Matrix, error) {
	if err := firstError(memory.Fits("the array", m.rows, m.cols, 8), checkEmpty(m.rows, m.cols)); err != nil {
		return nil, err
	}
	if m.entries = m.rows * m.cols; m.mirror != 0 {
		m.entries = m.rows * (m.rows + int(m.mirror)) / 2
	}
	var values []float64
	err := m.each(ctx, 1, func(_ *rowParser, part *rows, done float64) error { return extend(&values, part.values, done) })
	if err != nil {
		return nil, err
	}
	if m.mirror == 0 {
		columns := matrix.General(m.cols, m.rows, values)
		x, err := columns.Transpose(ctx)
		if err != nil {
			return nil, err
		}
		return matrix.AsDense(m.rows, m.cols, x.Val), nil
	}
	n, full := m.rows, make([]float64, m.rows*m.rows)
	for j := range n {
		for i := j + int(1-m.mirror)/2; i < n; i++ {
			full[i*n+j], full[j*n+i], values = values[0], m.mirror*values[0], values[1:]
		}
	}
	return matrix.AsDense(n, n, full), nil
}

// checkEmpty limits the other side of an array without values, which costs no
// input but would cost its user time.
func checkEmpty(rows, cols int) error {
	if min(rows, cols) == 0 && max(rows, cols) > freeRows {
		return tooLargef("an empty array of %d × %d is past the limit of %d a side", rows, cols, freeRows)
	}
	return nil
}
