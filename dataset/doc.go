// Package dataset builds, weights, reads and writes matrices.
package dataset
