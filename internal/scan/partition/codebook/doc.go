// Package codebook is the geometry of a partitioned index, and knows nothing of its cells' upkeep
// or of recall.
//
// A [Space] centres and rotates vectors. [KMeans] trains [Centres] in it, a step at a time.
// [EncodeRows] keeps the signs of each row's residual from its nearest centre (RaBitQ: Gao and
// Long, 2024). A [RoundedQuery] meets both, and a [Ranking] orders the centres for it.
package codebook
