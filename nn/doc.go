// Package nn finds nearest neighbours: searches, k-neighbour graphs, threshold
// joins, groups of duplicates and classification.
//
// An [Index] returns what a plain scan with its metric's Similarity method
// would, with the same scores and ties to the lower ID, for any data. It gets
// there faster by ruling rows out with 8-bit (dense) or 16-bit (sparse)
// arithmetic under proved error bounds, and chooses how from the data. Data that
// defeats the bounds, such as near ties or wildly different scales, is slower
// but never wrong. A user's own metric is scanned plainly.
//
// For millions of embeddings, make the index [WithPartitions] and search it
// [WithRecall]. That recall is an average over queries like the rows, which the
// index measures against its own exact search. Package lsh is slower, but
// promises its recall for each neighbour of any query.
//
// A [KeywordIndex] ranks texts for a query by BM25, and [Fuse] joins its results with an
// Index's. [GroupPairs] groups the similar pairs of a corpus that no one index holds.
package nn
