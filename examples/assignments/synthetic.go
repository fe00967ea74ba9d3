package main

// The stand-ins for data that is not given. They have the real data's size and the traits that the
// handouts' questions turn on, but their results say nothing about real articles or songs.

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
)

// seeded returns a generator whose values are the same in every run.
func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Words are numbered by falling frequency. A topic's vocabulary is a run of them that
// starts past the commonest.
const commonWords, topicWords = 200, 300

// articleMaker makes up articles. An article mixes words that all use with those of its
// subject, its group and its own, each kind by Zipf's law.
type articleMaker struct {
	rng             *rand.Rand
	words           int        // in the whole vocabulary
	common, topical *rand.Zipf // draw a word of it, and a word's rank within a topic
}

// vocabulary returns the first word of a new topic.
func (m articleMaker) vocabulary() int {
	return commonWords + m.rng.IntN(m.words-commonWords-topicWords)
}

// article returns the words of an article, given the vocabularies of its subject and its
// group. Lengths are log-normal around the typical one.
func (m articleMaker) article(subject, group int, typical float64) []int {
	own := m.vocabulary()
	focus := 0.16 * m.rng.Float64() // the share of words from the group's vocabulary
	words := make([]int, 10+int(typical*math.Exp(0.8*m.rng.NormFloat64())))
	for i := range words {
		rank := int(m.topical.Uint64())
		// After the group's share, 7% come from the subject and 13% from the article's own topic.
		switch u := m.rng.Float64(); {
		case u < focus:
			words[i] = group + rank
		case u < focus+0.07:
			words[i] = subject + rank
		case u < focus+0.2:
			words[i] = own + rank
		default:
			words[i] = int(m.common.Uint64())
		}
	}
	return words
}

// syntheticNewsgroups returns 20 groups, four on each of five subjects. As in the real
// data, the groups differ in their articles' length, which is what misleads L2.
func syntheticNewsgroups(size sizes) (*newsgroups, error) {
	const subjects, perSubject = 5, 4
	rng := seeded(1)
	m := articleMaker{
		rng:     rng,
		words:   size.words,
		common:  rand.NewZipf(rng, 1.15, 1.5, uint64(size.words-1)),
		topical: rand.NewZipf(rng, 1.3, 2, topicWords-1),
	}
	n := &newsgroups{}
	var counts dataset.Builder
	for subject := range subjects {
		subjectWords := m.vocabulary()
		for member := range perSubject {
			group := len(n.Names)
			n.Names = append(n.Names, fmt.Sprintf("subject-%c.group-%d", 'a'+subject, member+1))
			groupWords := m.vocabulary()
			typicalLength := 150 + 120*rng.Float64()
			for range size.articles / (subjects * perSubject) {
				for _, word := range m.article(subjectWords, groupWords, typicalLength) {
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
	scales := make([]float64, d)
	effects := make([]float64, d) // on the year, of one standard deviation
	for j := range d {
		scales[j] = 5 * math.Pow(300, rng.Float64()) // from 5 to 1,500, evenly in logarithm
		effects[j] = 0.5 * rng.NormFloat64()
	}
	generate := func(rows int) examples {
		xy := mat.NewDense(rows, d+1, nil)
		for i := range rows {
			row := xy.RawRowView(i)
			length := math.Exp(0.45 * rng.NormFloat64()) // log-normal
			row[0] = 43 + 3*rng.NormFloat64()
			row[d] = 1998 + 9*rng.NormFloat64() // the year, before the features' effects
			var z float64                       // each feature has a correlation of 0.6 with the one before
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
