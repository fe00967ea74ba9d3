package nn

import (
	"math"
	"slices"

	"github.com/highdim-go/highdim/internal/errs"
	"github.com/highdim-go/highdim/internal/memory"
	"github.com/highdim-go/highdim/internal/search"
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
	Recall float64           // see WithRecall; 0 by default, for none stated

	// IDs is nil by default. Otherwise only these rows may be found, even if it is empty; see WithIDs.
	IDs []int

	// IDLists is nil by default. Otherwise it has such a list for each query, and IDs is nil: each
	// list has been cut down to it. See WithIDLists.
	IDLists [][]int

	invalid error // from an option that was given a bad argument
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
	if read.IDs != nil && read.IDLists != nil { // a search takes one or the other
		allowed := setOf(read.IDs)
		read.IDs = nil
		read.IDLists = slices.Clone(read.IDLists)
		for i, ids := range read.IDLists {
			read.IDLists[i] = allowed.among(ids)
		}
	}
	*o = Options{} // the pool must not keep the caller's filter and lists alive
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
		earlier := o.Filter
		if earlier == nil {
			o.Filter = allow
		} else if allow != nil {
			o.Filter = func(id int) bool { return earlier(id) && allow(id) }
		}
	}
}

// WithIDs keeps only the rows with the given IDs, such as one tenant's. Unlike a filter, which must
// be asked about the other rows too, it costs in proportion to the list. IDs may come in any order
// and may repeat, and unknown ones are passed over. An empty or nil list allows no row. Several
// lists all apply. The list must not change during the call.
func WithIDs(ids []int) Option {
	return func(o *Options) {
		switch {
		case o.IDs != nil:
			o.IDs = setOf(o.IDs).among(ids)
		case ids == nil: // which in Options would allow every row
			o.IDs = []int{}
		default:
			o.IDs = ids
		}
	}
}

// WithIDLists is [WithIDs] with a list for each query, in order. Join and Duplicates refuse it.
func WithIDLists(lists [][]int) Option {
	return func(o *Options) {
		earlier := o.IDLists
		o.IDLists = append([][]int{}, lists...) // not nil, and ours to edit
		if earlier == nil {
			return
		}
		if len(earlier) != len(lists) {
			o.invalid = errs.Inputf("%d and %d lists of IDs are given", len(earlier), len(lists))
			return
		}
		for i, ids := range lists {
			o.IDLists[i] = setOf(earlier[i]).among(ids)
		}
	}
}

// idSet serves to intersect lists of IDs.
type idSet map[int]bool

func setOf(ids []int) idSet {
	set := make(idSet, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// among returns those of the IDs that are in the set. The result is not nil.
func (set idSet) among(ids []int) []int {
	return slices.DeleteFunc(append([]int{}, ids...), func(id int) bool { return !set[id] })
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

// The strategies. The second and third are those of package lsh.
const (
	Exact         Strategy = iota // every row was scored or ruled out by a bound
	SignatureScan                 // candidates came from comparing all signatures
	HashTables                    // candidates came from hash buckets
	Partitions                    // candidates came from the nearest cells; see WithRecall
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
	case Partitions:
		return "partitions"
	}
	return "unknown"
}

// request checks k and the options, and returns them as package search takes them.
func (o *Options) request(k int) (search.Request, error) {
	if k < 1 {
		return search.Request{}, errs.Inputf("k is %d: it must be at least 1, or nn.All for no limit", k)
	}
	if math.IsNaN(o.Floor) {
		return search.Request{}, errs.Inputf("the similarity floor or threshold is NaN")
	}
	req := search.Request{
		K: k, Floor: o.Floor, Filter: o.Filter, Recall: o.Recall, IDs: o.IDs, IDLists: o.IDLists,
	}
	return req, o.invalid
}

// stats returns room for n queries' statistics, or nil if nobody asked.
func (o *Options) stats(n int) []Stats {
	if o.Stats == nil {
		return nil
	}
	return memory.Sized(o.Stats, n)
}

func statsOf(a search.Answer) Stats { return Stats{a.Examined, Strategy(a.Strategy)} }
