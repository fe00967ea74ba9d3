package kernel

// RowSquares sets each entry of dst to the sum of the squares of one of the
// contiguous rows, whose length cols is a multiple of ProductPad.
func RowSquares(dst, rows []float64, cols int) { rowSquares(dst, rows[:len(dst)*cols], cols) }

func rowSquaresGo(dst, rows []float64, cols int) {
	for i := range dst {
		var a, b, c, d float64
		for row := rows[i*cols:][:cols]; len(row) >= 4; row = row[4:] {
			a, b, c, d = a+row[0]*row[0], b+row[1]*row[1], c+row[2]*row[2], d+row[3]*row[3]
		}
		dst[i] = (a + b) + (c + d)
	}
}
