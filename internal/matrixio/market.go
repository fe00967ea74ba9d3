package matrixio

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/internal/decimal"
	"github.com/highdim-go/highdim/internal/delimited"
	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/input"
	"github.com/highdim-go/highdim/internal/matrix"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/table"
)

// A Matrix Market file is a banner, comments, a line of sizes and a line for each entry:
//
//	%%MatrixMarket matrix coordinate real symmetric
//	% rows, columns and entries; then row, column and value, with ids from 1
//	3 3 1
//	2 1 0.5
//
// The array format has two sizes and no ids. The sizes are only a claim, so nothing is allocated
// for them until the entries have arrived.

// maxHeadLine is how much of the banner and of the line of sizes is looked at.
const maxHeadLine = 1024

var (
	// marketFields are the types of value that are read. A pattern lists no values, and means ones.
	marketFields = []string{"real", "double", "integer", "unsigned-integer", "pattern"}
	// mirrors has what an entry is multiplied by across the diagonal, or 0 if both halves are listed.
	// Of real values, hermitian is symmetric.
	mirrors = map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}
)

// market is a Matrix Market file being read.
type market struct {
	text       *input.Text
	coordinate bool    // the file lists entries with their ids; otherwise it is an array
	field      string  // one of marketFields
	mirror     float64 // from mirrors

	rows, cols int
	entries    int // the lines that the body must have, which are only a triangle's if it is mirrored
}

// ReadMarket reads a Matrix Market file, as a *sparse.CSR or a *mat.Dense.
func ReadMarket(ctx context.Context, r io.Reader, shape Shape) (mat.Matrix, error) {
	text, err := input.NewText(r)
	if err != nil {
		return nil, err
	}
	m := &market{text: text}
	if err := m.readBanner(); err != nil {
		return nil, err
	}
	if err := m.readSizes(); err != nil {
		return nil, err
	}
	if m.coordinate {
		return m.readEntries(ctx, shape)
	}
	// A dense matrix is not enlarged, so a shape can only confirm it.
	if shape.Rows >= 0 && shape.Rows != m.rows || shape.Cols >= 0 && shape.Cols != m.cols {
		return nil, errs.Inputf("the file's array is %d × %d, not the shape given", m.rows, m.cols)
	}
	return m.readArray(ctx)
}

// errNoSizes is the error for a file that was cut off in its head.
var errNoSizes = errs.Damagedf("the file ends before its sizes")

// nextLine returns the start of the next line that is not blank.
func (m *market) nextLine() ([]byte, error) {
	for {
		line, err := m.text.ReadLine()
		if input.IsEnd(err) {
			return nil, errNoSizes
		}
		line = delimited.Trim(line)
		if len(line) > 0 || err != nil {
			return line[:min(len(line), maxHeadLine)], err
		}
	}
}

// refuse returns the error for the line just read.
func (m *market) refuse(line []byte, why string) error {
	return errs.Inputf("line %d: %s %s", m.text.Line()-1, input.Quote(line), why)
}

// readBanner reads the first line. Like SciPy, it ignores words after the fifth.
func (m *market) readBanner() error {
	line, err := m.nextLine()
	if err != nil {
		return err
	}
	// The words are the mark, the object, the format, the field and the symmetry, in any case.
	words := strings.Fields(strings.ToLower(string(line)))
	isMarket := strings.TrimLeft(words[0], "%") == "matrixmarket"
	// A banner that the end of the file cuts off is damage, whatever it would have said.
	if isMarket && m.text.CutShort() {
		return errNoSizes
	}
	if !isMarket || len(words) < 5 {
		return m.refuse(line, `is not a banner like "%%MatrixMarket matrix coordinate real general"`)
	}
	m.coordinate = words[2] == "coordinate"
	m.field = words[3]
	mirror, knownSymmetry := mirrors[words[4]]
	m.mirror = mirror
	knownFormat := m.coordinate || words[2] == "array" && m.field != "pattern"
	switch {
	case m.field == "complex":
		return errComplex
	case words[1] != "matrix" || !knownFormat || !knownSymmetry ||
		!slices.Contains(marketFields, m.field):
		return m.refuse([]byte(strings.Join(words[1:], " ")), "is not a known kind of matrix")
	}
	return nil
}

// readSizes reads the line of sizes, below any comments.
func (m *market) readSizes() error {
	line, err := m.nextLine()
	for err == nil && line[0] == '%' {
		line, err = m.nextLine()
	}
	if err != nil {
		return err
	}
	sizes := []*int{&m.rows, &m.cols}
	if m.coordinate {
		sizes = append(sizes, &m.entries)
	}
	notSizes := fmt.Sprintf("is not %d sizes", len(sizes))
	fields := bytes.Fields(line)
	if len(fields) < len(sizes) && m.text.CutShort() {
		return errNoSizes
	}
	if len(fields) != len(sizes) {
		return m.refuse(line, notSizes)
	}
	for k, field := range fields {
		v, ok := decimal.Plain(field, '.')
		if ok && v > maxID {
			return errs.TooLargef("line %d: the size %g is past the limit of %d",
				m.text.Line()-1, v, maxID)
		}
		if !ok || v < 0 || float64(int(v)) != v {
			return m.refuse(line, notSizes)
		}
		*sizes[k] = int(v)
	}
	switch {
	case m.mirror == 0 || m.rows == m.cols:
		return nil
	case m.text.CutShort(): // the second size may have lost its last digits
		return errNoSizes
	}
	return errs.Inputf("line %d: a symmetric matrix cannot be %d × %d",
		m.text.Line()-1, m.rows, m.cols)
}

// body returns the lines after the sizes, which start with so many ids.
func (m *market) body(ids int) *table.Numbers {
	values := 1
	if m.field == "pattern" {
		values = 0
	}
	return table.MarketBody(m.text, ids, values, strings.HasSuffix(m.field, "integer"))
}

// each hands the body's rows to commit, and checks their number.
func (m *market) each(
	ctx context.Context, body *table.Numbers, commit func(table.Batch) error,
) error {
	count := 0
	err := body.Each(ctx, func(batch table.Batch) error {
		if room := m.entries - count; len(batch.Lines) > room {
			return errs.Inputf("line %d: there are more than the %d entries declared",
				batch.Lines[room], m.entries)
		}
		count += len(batch.Lines)
		// The declared number is the better estimate, as far as the file's size bears it out.
		if batch.Done > 0 && count > 0 {
			batch.Done = max(batch.Done/2, float64(count)/float64(m.entries))
		}
		return commit(batch)
	})
	if err == nil && count < m.entries {
		// Too few entries are what a download that broke off leaves. Too many are a fault of the
		// writer.
		return errs.Damagedf("the file ends after %d of its %d entries", count, m.entries)
	}
	return err
}

// readEntries reads the coordinate format. Of a symmetric matrix it lists one triangle.
func (m *market) readEntries(ctx context.Context, shape Shape) (mat.Matrix, error) {
	// The entries that justify the rows are counted before any row is allocated.
	shape, err := shape.covering(m.rows, m.cols, m.entries)
	if err != nil {
		return nil, err
	}
	list := entryList{
		text:   m.body(2),
		rowIDs: idRange{first: 1, count: m.rows, fixed: true},
		colIDs: idRange{first: 1, count: m.cols, fixed: true},
	}
	if err := m.each(ctx, list.text, list.add); err != nil {
		return nil, err
	}
	entries := list.take()
	if m.mirror != 0 {
		if err := list.budget.Spend(m.entries, entryBytes); err != nil {
			return nil, err
		}
		entries.addMirror(m.mirror)
	}
	x, err := entries.build(ctx, shape, &list.budget, true)
	if err != nil {
		return nil, err // not a nil pointer in an interface
	}
	return x, nil
}

// addMirror adds each entry, times sign, on the other side of the diagonal. The file may list
// either triangle.
func (e *Entries) addMirror(sign float64) {
	e.grow(len(e.is))
	// The range is fixed at the start, so the added entries are not mirrored back.
	for k, i := range e.is {
		if j := e.js[k]; i != j {
			e.Add(j, i, sign*e.values[k])
		}
	}
}

// readArray reads values that are listed down each column: of a symmetric matrix from the
// diagonal on, and of a skew-symmetric one from below it.
func (m *market) readArray(ctx context.Context) (mat.Matrix, error) {
	var budget input.Budget
	err := cmp.Or(memory.Fits("the array", m.rows, m.cols, 8), checkEmpty(m.rows, m.cols))
	if err != nil {
		return nil, err
	}
	m.entries = m.rows * m.cols
	if err := budget.Spend(m.entries, 8); err != nil { // the result, beside the values as listed
		return nil, err
	}
	if m.mirror != 0 {
		// A triangle has n(n+1)/2 values with its diagonal, and n(n−1)/2 without.
		m.entries = m.rows * (m.rows + int(m.mirror)) / 2
	}
	var list input.List[float64]
	err = m.each(ctx, m.body(0), func(batch table.Batch) error {
		budget.Done = batch.Done
		return list.Append(&budget, batch.Values...)
	})
	if err != nil {
		return nil, err
	}
	if m.mirror != 0 {
		return fromTriangle(m.rows, list.Take(), m.mirror), nil
	}
	// Values listed by column are the transpose listed by row.
	columns := matrix.General(m.cols, m.rows, list.Take())
	x, err := columns.Transpose(ctx)
	if err != nil {
		return nil, err
	}
	return matrix.AsDense(m.rows, m.cols, x.Val), nil
}

// fromTriangle returns the n × n matrix with the given lower triangle, which is listed down each
// column, mirrored with a sign.
func fromTriangle(n int, values []float64, sign float64) *mat.Dense {
	below := 0
	if sign < 0 {
		below = 1 // the diagonal is zero, and is not listed
	}
	full := memory.Make[float64](n * n)
	for j := range n {
		for i := j + below; i < n; i++ {
			full[i*n+j] = values[0]
			full[j*n+i] = sign * values[0]
			values = values[1:]
		}
	}
	return matrix.AsDense(n, n, full)
}
