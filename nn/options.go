package nn

import (
	"math"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/index"
	"github.com/highdim-go/highdim/internal/memory"
)

// All is the k that asks for every row that passes the options.
const All = math.MaxInt

// Option adjusts one search or join.
type Option func(*Options)

// Options is the effect of a list of options, for implementers of [Searcher].
type Options struct {
	Floor  float64           // see WithFloor; -Inf by default
	Filter func(id int) bool // see WithFilter; nil by default
	Stats  *[]Stats          // see WithStats; nil by default
}

// ReadOptions applies the options to the defaults.
func ReadOptions(opts ...Option) Options {
	o := optionSets.Get() // a local one would escape, and cost Search an allocation
	*o = Options{Floor: math.Inf(-1)}
	for _, opt := range opts {
		if opt != nil {
			opt(o)
		}
	}
	read := *o
	*o = Options{}
	optionSets.Put(o)
	return read
}

var optionSets memory.Pool[Options]

// WithFloor keeps only rows whose similarity is at least floor. For L2 that is
// minus the radius. With k = [All] it gives every such row.
func WithFloor(floor float64) Option { return func(o *Options) { o.Floor = max(o.Floor, floor) } }

// WithFilter keeps only rows whose ID allow accepts, before the best k are cut.
// allow may be called concurrently, and for any of the IDs. Several filters, like
// several floors, all apply.
func WithFilter(allow func(id int) bool) Option {
	return func(o *Options) {
		if earlier := o.Filter; earlier == nil {
			o.Filter = allow
		} else if allow != nil {
			o.Filter = func(id int) bool { return earlier(id) && allow(id) }
		}
	}
}

// WithStats sets *dst to one [Stats] for each query, in order, reusing its room.
// Duplicates reports none.
func WithStats(dst *[]Stats) Option { return func(o *Options) { o.Stats = dst } }

// Stats says how one query was answered.
type Stats struct {
	// Candidates counts the rows that were examined one by one. For the exact
	// strategy these are the rows that its bounds could not rule out, a number
	// that may vary with the processor and the workers.
	Candidates int
	Strategy   Strategy
}

// Strategy is a way to answer a query.
type Strategy int

// The strategies. Only the indexes of package lsh use more than the first.
const (
	Exact         = Strategy(index.Exact)         // every row was scored or ruled out by a bound
	SignatureScan = Strategy(index.SignatureScan) // candidates came from comparing all signatures
	HashTables    = Strategy(index.HashTables)    // candidates came from hash buckets
)

// String returns the strategy's name.
func (s Strategy) String() string {
	switch s {
	case Exact:
		return "exact"
	case SignatureScan:
		return "signature scan"
	case HashTables:
		return "hash tables"
	}
	return "unknown"
}

func (o *Options) request(k int) (index.Request, error) {
	if k < 1 {
		return index.Request{}, errs.Inputf("k is %d: it must be at least 1, or nn.All for no limit", k)
	}
	if math.IsNaN(o.Floor) {
		return index.Request{}, errs.Inputf("the similarity floor or threshold is NaN")
	}
	return index.Request{K: k, Floor: o.Floor, Filter: o.Filter}, nil
}

// stats returns room for n queries' statistics, or nil if nobody asked.
func (o *Options) stats(n int) []Stats {
	if o.Stats == nil {
		return nil
	}
	return memory.Sized(o.Stats, n)
}

func statsOf(a index.Answer) Stats { return Stats{a.Examined, Strategy(a.Strategy)} }
