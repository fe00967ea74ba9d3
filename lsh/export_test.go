package lsh

// SetEagerness makes an index take the exact search to be dearer by a factor, so that it hashes
// at sizes that tests can afford.
func (ix index) SetEagerness(factor float64) { ix.hasher.Eagerness = factor }

// LeaveSetsToReload makes c act as if the memory for held sets were used up.
func LeaveSetsToReload(c *Candidates) { c.matcher.room = 0 }
