// Package planner turns what a calibration has measured into plans: how far a query must go through
// the cells of package partition to reach a stated recall. It knows nothing of rows or cells.
//
// A plan has two settings. Its limit bounds the effort of the cells that are visited, and its
// allowance is how many standard deviations an estimate from signs may fall short and still be
// checked. A [Tally] counts the least settings that find each true neighbour of some queries.
// A [Calibration] sums those counts into curves of recall and of cost, and [Goal.Plan] reads the
// cheapest settings off them.
//
// A calibration speaks only for queries like its own. [Usual] tells how far one is from those, and
// least.go provides for the unlike queries that cannot be told apart.
package planner
