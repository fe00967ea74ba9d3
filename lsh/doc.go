// Package lsh finds neighbours by locality-sensitive hashing, with a recall that the
// caller states.
//
// A [HyperplaneIndex] searches by cosine and a [MinHashIndex] by weighted Jaccard
// similarity. Both have all the methods of [nn.Index], return exact scores, and leave
// a query to the exact search where hashing cannot win. [nn.WithStats] tells which
// way each query went, and [MeasureRecall] measures what was found.
//
// A HyperplaneIndex can instead follow the textbook scheme of ℓ tables of d bits,
// which promises nothing; [CollisionProbability], [FindProbability],
// [ExpectedCandidates], [Exponent], [HandoutConfig] and [ConfigFor] are its analysis.
//
// For a corpus that is larger than memory or spread over machines, [Shingler], [Bands],
// [FindCandidates] and [Set] are the steps of a search for near-duplicates that keeps
// only a few keys of each row.
//
// # The guarantee
//
// With Config.Recall = r, each true neighbour is returned with probability at least
// r over the seed, for any rows and any query that were chosen without knowing the
// seed. A true neighbour is a row of the exact answer under the same options, or a pair
// of the exact join; a row that ties with it counts as well. As all queries share the
// seed, the recall of one index is an average of events that are not independent:
// usually well above r, but not certain to be.
//
// [nn.WithRecall] promises less: an average, for queries like the rows. It is for indexes
// with partitions, and makes a search of a hashing index exact.
//
// Every vector has a signature of b symbols. Two vectors differ in each one
// independently, with a probability of at most p(s) that falls as their score s rises:
// arccos(s)/π for the signs of Gaussian projections (Charikar, 2002), and 1 − s for
// MinHash, each plus a proved allowance for rounding. L tables are keyed by disjoint
// symbols. Let δ = (1 − r)/2. Two things follow from s, r and the number of rows
// alone, and so do not depend on the seed:
//
//   - The radius h(s) is the least distance that a Binomial(b, p(s)) number exceeds
//     with probability at most δ.
//   - The step t(s) is the first of a fixed list of nested lookups, each for the
//     rows within ρ of the query in the first m symbols of some table's key, that
//     fails with probability P(Binomial(m, p(s)) > ρ)^L ≤ δ.
//
// Neither shrinks as s falls. A search keeps a threshold τ: the k-th best exact score
// so far, or the floor if that is higher. It ends in one of three ways.
//
//  1. Hash tables: it has taken step t(τ) or a later one, and has checked each
//     row found there whose signature is within h(τ) of the query's.
//  2. Signature scan: it has checked every row within h(τ).
//  3. Exact: the exact search has answered.
//
// Checking a row loses nothing: it is scored, or ruled out by a proved bound. A true
// neighbour of score s has τ ≤ s throughout, so however the search chose its way, the
// neighbour is lost only if its own signature is further than h(s) or the step t(s)
// misses it. Each has probability at most δ, and together they have at most 1 − r. No
// other stage drops a candidate: a budget that runs out leads to the next way, never to
// a shorter answer. The stopping rule follows PUFFINN (Aumüller, Christiani, Pagh and
// Vesterli, 2019).
//
// A zero query goes to the exact search, as does one whose list of IDs has at most one
// row in 64. A zero row has a signature of zeros, which differs from any other as its
// score of 0 says.
//
// # Repeatability
//
// An answer, and the way to it, depends on the live rows, the settings, the query, k
// and the options. It does not depend on timing, workers, the batch, or the order in
// which rows were added and removed. docs/hashing.md has the rules, measurements and
// limits.
package lsh
