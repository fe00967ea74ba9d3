package model

import (
	"context"
	"slices"

	"github.com/highdim-go/highdim/internal/format"
	"github.com/highdim-go/highdim/internal/linalg"
	"github.com/highdim-go/highdim/internal/lstsq/design"
	"github.com/highdim-go/highdim/internal/lstsq/dual"
	"github.com/highdim-go/highdim/internal/lstsq/factor"
	"github.com/highdim-go/highdim/internal/lstsq/problem"
	"github.com/highdim-go/highdim/internal/matrix"
)

// savedModel is the numbers of a Model in a file.
//
// Its fields are written in this order, so they are part of the format. Squared says whether the
// row map's Square had been called.
type savedModel struct {
	Rows                                    int64
	Rank                                    uint32
	Ones, Weighted, Wide, Squared           bool
	Ridge, Intercept, Residual, Cond        float64
	Spread, LogWeight                       float64
	LeverageError, ResidualError, RankError float64
}

// Save writes the model: its numbers, its terms, and then the wide or the tall factor. The order of
// the sections is the file format, and Open must follow it.
func (m *Model) Save(w *format.SectionWriter) {
	format.PutFixed(w, savedModel{
		Rows: m.rows, Rank: uint32(m.Rank),
		Ones: m.ones, Weighted: m.weighted,
		Wide: m.wide != nil, Squared: m.wide == nil && m.rowMap.Squared(),
		Ridge: m.ridge, Intercept: m.Intercept[0], Residual: m.Residual[0], Cond: m.Cond,
		Spread: m.spread, LogWeight: m.logWeight,
		LeverageError: m.LeverageError, ResidualError: m.ResidualError, RankError: m.rankError,
	})
	format.Put(w, []byte(m.Method))
	format.Put(w, m.coef)
	format.Put(w, m.shift)
	format.Put(w, m.Sensitivity)
	flags := make([]byte, len(m.Undetermined))
	for j, undetermined := range m.Undetermined {
		if undetermined {
			flags[j] = 1
		}
	}
	format.Put(w, flags)
	if m.wide != nil {
		m.wide.Save(w)
		return
	}
	format.Put(w, m.explained)
	m.rowMap.W.Save(w)
	m.dependences.Save(w)
}

// Open reads what Save wrote. It checks each length that a later call indexes by, so that no file
// can cause a panic.
func Open(ctx context.Context, r *format.SectionReader) (*Model, error) {
	saved := format.GetFixed[savedModel](r)
	m := &Model{
		rows: saved.Rows, ones: saved.Ones, weighted: saved.Weighted, ridge: saved.Ridge,
		spread: saved.Spread, logWeight: saved.LogWeight, rankError: saved.RankError,
		LeverageError: saved.LeverageError, ResidualError: saved.ResidualError,
	}
	m.Intercept = []float64{saved.Intercept}
	m.Residual = []float64{saved.Residual}
	m.Cond = saved.Cond
	m.Method = string(format.Get[byte](r, format.AnyLength))
	m.coef = format.Get[float64](r, format.AnyLength)
	width := len(m.coef)
	// Only a fit with an intercept has a shift.
	var lead, shifts int
	if m.ones {
		lead = 1
		shifts = width + 1 // the target's is the last
	}
	m.shift = format.Get[float64](r, shifts)
	m.Sensitivity = format.Get[float64](r, width)
	for _, flag := range format.Get[byte](r, width) {
		m.Undetermined = append(m.Undetermined, flag != 0)
	}
	// A fit may have no term at all, but is then not wide.
	enoughTerms := width > 0 || !m.ones && !saved.Wide
	if !r.Require(enoughTerms && uint64(saved.Rank) <= uint64(width) && m.rows > 0, "its shape") {
		return nil, r.Err()
	}
	if !r.Require(m.hasPossibleValues(), "its coefficients and statistics") {
		return nil, r.Err()
	}
	m.Rank = int(saved.Rank)
	// A shift changes only the intercept, so the slopes need no second copy in the file.
	m.Coef = linalg.Wrap(1, width-lead, slices.Clone(m.coef[lead:]))
	if saved.Wide {
		m.wide = dual.OpenHat(r, width)
		// Standard errors need a row map, which a wide model lacks.
		freedom, _ := m.Noise()
		r.Require(freedom == 0, "the rank of a wide fit")
		return m, r.Err()
	}

	m.explained = format.Get[float64](r, max(0, m.Rank-lead))
	whitener := linalg.Open(r)
	m.dependences = factor.OpenDependences(r, width)
	shaped := whitener.Rows == width && whitener.Cols == m.Rank
	if !r.Require(shaped && problem.Finite(whitener.Data), "its factor") {
		return nil, r.Err()
	}
	m.rowMap = design.NewRowMap(whitener)
	m.setRowCheck()
	// Take the same route to the leverages as before, so that they keep their bits.
	if saved.Squared {
		return m, m.rowMap.Square(ctx)
	}
	return m, nil
}

// hasPossibleValues reports whether a fit could have given the numbers that every answer rests on.
// A checksum does not show that.
func (m *Model) hasPossibleValues() bool {
	sizes := []float64{m.ridge, m.Residual[0], m.LeverageError}
	return matrix.CheckWeights("", sizes) == nil &&
		problem.Finite(m.coef) && problem.Finite(m.Intercept) && problem.Finite(m.shift)
}
