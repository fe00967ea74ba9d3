package testkit

import (
	"math/rand/v2"
	"slices"
)

// Embedder draws float32 vectors that have neighbours at every distance, as embeddings of texts do.
// It is quick enough for millions.
type Embedder struct {
	rng    *rand.Rand
	topics [][]float32 // Gaussian vectors; two results are close if they share their heavy topics
}

// NewEmbedder returns one for vectors of the given width.
func NewEmbedder(seed uint64, cols int) *Embedder {
	e := &Embedder{rng: Rand(seed), topics: make([][]float32, 300)}
	for i := range e.topics {
		for range cols {
			e.topics[i] = append(e.topics[i], float32(e.rng.NormFloat64()))
		}
	}
	return e
}

// Draw returns so many vectors, one after another. Each mixes a few topics, with falling weights.
func (e *Embedder) Draw(rows int) []float32 {
	cols := len(e.topics[0])
	values := make([]float32, rows*cols)
	for row := range slices.Chunk(values, cols) {
		for weight := float32(1); weight > 0.15; weight *= 0.7 {
			share := weight * (0.5 + e.rng.Float32())
			for j, v := range e.topics[e.rng.IntN(len(e.topics))] {
				row[j] += share * v
			}
		}
	}
	return values
}
