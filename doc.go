// Package highdim is similarity search and randomized least squares on sparse
// and dense matrices, in Go and Go assembly.
//
// This package holds the context options and the error values. The work is
// done by these:
//
//   - similarity: metrics, all-pairs matrices and group means
//   - nn: search, exact or at a mean recall; joins, duplicates, classification
//     and keyword ranking
//   - lsh: hashing indexes with a proved recall, near-duplicates beyond memory,
//     and collision theory
//   - projection: random projections, truncated SVD and PCA
//   - sketch: regression by least squares, and row sketches
//   - leverage: standard errors and tests of a regression, influence and
//     leverage scores
//   - dataset: building, weighting, reading and writing matrices
//
// # Promises
//
// Any matrix in. Arguments are gonum's mat.Matrix and mat.Vector, one point a
// row. *sparse.CSR, *mat.Dense (strided too) and dataset.Float32 are read in
// place; other forms are converted in time proportional to their entries. CSR
// indices may be unsorted, and repeated ones add up, as in SciPy. Sparse,
// diagonal and banded input is never made dense as a whole.
//
// The caller's data is never changed, and changing it later does not change an
// index.
//
// Errors, not panics. NaN, Inf, a broken CSR, a shape mismatch or a negative
// Jaccard weight gives an error that names the cause and the place, and leaves
// any index as it was. So does a result or workspace larger than GOMEMLIMIT
// (16 GiB when unset, no limit when "off"), before it is allocated. So does a
// nil or unset argument. errors.Is tells [ErrInput], [ErrUnknownID],
// [ErrDamaged] and [ErrTooLarge] apart.
//
// Exact means exact. An exact search returns the neighbours that a plain scan
// with Metric.Similarity would, with those scores, ties to the lower ID. Fast
// arithmetic only shortlists, under a proved error bound. Similarity gives the
// same bits for dense and sparse forms. Pairwise is within 1e-12 of it,
// relative to the distance for L2 and to the lengths for Dot. Cosine stays
// within [-1, 1] and, like Jaccard, is exactly 1 for identical rows. A zero
// vector has cosine 0 and Jaccard 0 with everything.
//
// Repeatable. The same input and seed give the same bits for any worker count
// or batch size, and agree to rounding across processors and storage forms.
// There is no global random state, and no result depends on timing.
//
// Random operators are a seed. Their entries come from a counter-based
// generator, addressed by position, so memory never depends on the number of
// unused columns. Each kind of operator has its own stream, so equal seeds stay
// independent.
//
// Fit for a server. Searches run concurrently with each other and with changes.
// Long calls stop soon after their context is cancelled and leave no goroutine
// behind. A user's metric or filter may be called concurrently, and never under
// a lock that changes need; a panic in one reaches the calling goroutine. The
// library prints nothing.
//
// Defaults are right. The zero configuration gives a trustworthy answer; speed
// that costs accuracy is asked for by name.
package highdim
