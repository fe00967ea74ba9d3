// Regression fits a table, and prints its coefficients with robust standard errors.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

func main() {
	ctx := context.Background()
	file := strings.NewReader(`area,rooms,price
50,2,150
70,3,215
90,3,260
60,3,200
80,4,255
99,4,305
`)
	table := must(dataset.ReadTable(ctx, file, dataset.WithTarget("price")))

	// For the coefficients alone, or for huge sparse data, call sketch.LeastSquares.
	model := must(leverage.Fit(ctx, table.X, table.Y, sketch.WithIntercept()))
	robust := must(model.Robust(ctx, table.X, table.Y, leverage.HC3))
	fmt.Print(must(robust.Summary(table.Names)))
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
