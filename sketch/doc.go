// Package sketch solves least-squares problems, and shortens tall matrices to
// random sketches of their rows.
//
// [LeastSquares] fits dense or sparse data of any shape and rank, as accurately
// as Householder QR; on sparse data that is large both ways it iterates, to a
// backward error near rounding. It takes an intercept, row weights and a ridge
// penalty, and [LeastSquaresMulti] fits several right-hand sides at once.
// [ChooseRidge] picks the penalty by its exact leave-one-out error. An
// [Accumulator] fits rows that come in blocks or lie on several machines. For
// standard errors, tests and the influence of each row, see package leverage.
//
// A [Sketcher] replaces the rows by a few random combinations of them:
// [SparseSign], [DCT] or a [RowSampler]. [Solve] fits the sketch in place of the
// data, which gives up accuracy for a smaller problem.
//
// # Rank
//
// Rank is judged with every column scaled to length 1, so it does not depend on
// the columns' units. Columns are taken in turn, the most independent first, until
// all that remain lie within the tolerance (1e-13 unless [WithTolerance] sets it)
// of the span of those taken. When that leaves many best fits, the answer is the
// one whose coefficients have the least Euclidean norm in the caller's units.
//
// Under an intercept its column is taken first, and a column's offset does not
// count towards its length. A spread of three units in the last place of that
// offset, or less, is taken for rounding.
//
// docs/least-squares.md has the methods, their costs and their measured accuracy.
package sketch
