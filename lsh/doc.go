// Package lsh finds neighbours by locality-sensitive hashing.
package lsh
