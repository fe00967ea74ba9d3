// Package sigindex has the two structures that find the signatures near a query's: [Tables] for
// those that share a prefix of a key with it, and [Tiles] for a scan by Hamming distance.
//
// Both number the signatures from 0 and call them rows. They know nothing of IDs, removals or
// scores, and do not change once they are built or opened. Package hashed decides when to use each.
package sigindex

import "github.com/highdim-go/highdim/internal/format"

// GetRows reads a section of rows·width + spare values. That number may be past the range of int.
func GetRows[T uint32 | uint64](r *format.SectionReader, rows, width, spare int) []T {
	values := format.Get[T](r, format.AnyLength)
	if !r.Require(int64(len(values)) == int64(rows)*int64(width)+int64(spare), "a section's length") {
		return nil
	}
	return values
}
