package main

import (
	"cmp"
	"errors"
	"fmt"
)

// The values of -measure and -method.
const (
	auto    = "auto"
	cosine  = "cosine"
	jaccard = "jaccard"
	exact   = "exact"
	minHash = "minhash"
)

const (
	// documentBytes is the least mean length of lines that are documents. From about there on,
	// a line with one word changed keeps a Jaccard similarity of 0.8 by word 3-grams.
	documentBytes = 200

	// The first sampleLines of a file, or its first sampleBytes, tell its kind of line.
	sampleLines = 10_000
	sampleBytes = sampleLines * documentBytes

	// The exact method takes some 30 times a file's size in memory. It gives way to MinHash at
	// minHashBytes. The cosine has no other method, so from askBytes on it has to be asked for.
	minHashBytes = 16 << 20
	askBytes     = 256 << 20
)

// readSample returns enough of a file's first lines for areDocuments.
func readSample(name string) ([]line, error) {
	var sample []line
	size := 0
	for lines, err := range readBlocks(name) {
		if err != nil {
			return nil, err
		}
		sample = append(sample, lines...)
		for _, l := range lines {
			size += len(l.text)
		}
		if len(sample) >= sampleLines || size >= sampleBytes {
			break
		}
	}
	return sample, nil
}

// areDocuments reports whether the first lines of a file are long, unlike names.
func areDocuments(lines []line) bool {
	sample := lines[:min(len(lines), sampleLines)]
	size := 0
	for _, l := range sample {
		size += len(l.text)
	}
	return len(sample) > 0 && size >= len(sample)*documentBytes
}

// chooseMeasure settles what the flags leave open about the similarity. Nothing here may depend
// on the file's size, or a threshold tried on a part would mean something else on the whole.
func (c *config) chooseMeasure(documents bool) {
	if c.measure == auto {
		c.measure = cosine
		if documents || c.method == minHash {
			c.measure = jaccard
		}
	}
	if c.measure == jaccard && documents {
		c.words = true
	}
	if c.measure == cosine && c.words {
		c.gram = cmp.Or(c.gram, 1)
	}
	c.gram = cmp.Or(c.gram, 3)
}

// chooseMethod settles the measure and the method for a file that can be read twice.
func (c *config) chooseMethod(documents bool, fileBytes int64) error {
	asked := c.measure != auto || c.method != auto
	c.chooseMeasure(documents)
	if c.measure == cosine && fileBytes >= askBytes && !asked {
		return errors.New("the cosine of so many short lines takes gigabytes of memory: " +
			"give -measure cosine to go on, or -measure jaccard, which takes little")
	}
	hashable := c.measure == jaccard && c.threshold >= leastHashedThreshold
	if c.method == auto && hashable && fileBytes >= minHashBytes {
		c.method = minHash
	}
	return nil
}

// measureName returns the chosen measure as the report names it.
func (c *config) measureName() string {
	if c.measure == cosine {
		return cosine
	}
	unit := "character"
	if c.words {
		unit = "word"
	}
	return fmt.Sprintf("%s %d-gram Jaccard", unit, c.gram)
}
