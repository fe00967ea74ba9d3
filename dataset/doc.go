// Package dataset builds, weights, reads and writes matrices.
//
// From memory: [Builder] collects the entries of a sparse matrix, and [Float32]
// wraps float32 values without a copy.
//
// From text: a [Vectorizer] turns strings into rows of TF-IDF weights by words
// or character n-grams, and [TFIDF] weights counts that are a matrix already.
//
// From files, which [Open] decompresses by name:
//
//   - [ReadTable] and [ReadTableBlocks]: tables of numbers, such as CSV
//   - [ReadTriplets] and [ReadGroups]: row, column and value; a group for each row
//   - [ReadMatrixMarket] and [WriteMatrixMarket]
//   - [ReadSVMLight]: svmlight and LIBSVM
//   - [ReadNPY] and [WriteNPY]: NumPy's arrays
//   - [ReadNPZ]: SciPy's sparse matrices
//
// Text that has two likely meanings is refused with a message that names the
// line and the option that settles it. So are NaN and Inf, in every format.
//
// # Limits
//
// Memory grows with the data that arrives, never with what a header or an id
// claims. Past any of these limits the error wraps highdim.ErrTooLarge:
//
//   - A whole result, with the arrays that it is made from, is at most
//     GOMEMLIMIT, or 16 GiB when that is unset ("off" means no limit).
//   - A sparse matrix has at most 2²² rows and 64 more for each entry, unless
//     [WithShape] gives its rows. Columns cost nothing; ids are below 2⁵³, or
//     2³¹ − 1 on 32-bit platforms.
//   - A dense array with no rows has at most 2²² columns, and the reverse.
//   - A line of a file, a quoted cell, or one text, is at most 64 MiB.
//   - A table has at most 2²⁰ columns.
//   - A vectoriser learns at most 2²⁹ terms.
//
// A stream's size is unknown, so its result is gathered in parts and then
// joined. If both copies would pass the limit, the parts are given back to the
// system on the way.
//
// docs/formats.md describes each format in full.
package dataset
