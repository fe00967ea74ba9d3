package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
)

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// syntheticNewsgroups returns 20 groups, four on each of five subjects. An article
// mixes words that all use, by Zipf's law, with those of its subject, its group and
// its own, and the groups differ in their articles' length.
func syntheticNewsgroups(size sizes) (*newsgroups, error) {
	const subjects, perSubject = 5, 4
	rng := seeded(1)
	common := rand.NewZipf(rng, 1.15, 1.5, uint64(size.words-1))
	special := rand.NewZipf(rng, 1.3, 2, 299)
	// A vocabulary is a run of words that starts outside the commonest ones.
	vocabulary := func() int { return 200 + rng.IntN(size.words-500) }

	n := &newsgroups{}
	var counts dataset.Builder
	for subject := range subjects {
		subjectWords := vocabulary()
		for member := range perSubject {
			group, groupWords, typical := len(n.Names), vocabulary(), 150+120*rng.Float64()
			n.Names = append(n.Names, fmt.Sprintf("subject-%c.group-%d", 'a'+subject, member+1))
			for range size.articles / (subjects * perSubject) {
				ownWords, focus := vocabulary(), 0.16*rng.Float64()
				for range 10 + int(typical*math.Exp(0.8*rng.NormFloat64())) {
					word := int(special.Uint64())
					switch u := rng.Float64(); {
					case u < focus:
						word += groupWords
					case u < focus+0.07:
						word += subjectWords
					case u < focus+0.2:
						word += ownWords
					default:
						word = int(common.Uint64())
					}
					counts.Add(len(n.groups), word, 1)
				}
				n.groups = append(n.groups, group)
			}
		}
	}
	var err error
	n.counts, err = counts.CSR(dataset.WithShape(len(n.groups), size.words))
	return n, err
}

// syntheticSongs returns correlated features of very different scales, with rows
// of uneven length so that leverage is uneven, and a year that is linear in them
// but for noise. As in the real data, only the first feature's large mean can stand
// in for an intercept.
func syntheticSongs(size sizes) *songs {
	rng := seeded(2)
	d := size.features
	scales, effects := make([]float64, d), make([]float64, d)
	for j := range d {
		scales[j], effects[j] = 5*math.Pow(300, rng.Float64()), 0.5*rng.NormFloat64()
	}
	generate := func(rows int) examples {
		xy := mat.NewDense(rows, d+1, nil)
		for i := range rows {
			row, length := xy.RawRowView(i), math.Exp(0.45*rng.NormFloat64())
			row[0], row[d] = 43+3*rng.NormFloat64(), 1998+9*rng.NormFloat64()
			var z float64
			for j := 1; j < d; j++ {
				z = 0.6*z + 0.8*length*rng.NormFloat64()
				row[j] = scales[j] * z
				row[d] += effects[j] * z
			}
		}
		return newExamples(xy)
	}
	return &songs{Train: generate(size.trainRows), Test: generate(size.testRows)}
}
