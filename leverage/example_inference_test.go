package leverage_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/highdim-go/highdim/dataset"
	"github.com/highdim-go/highdim/leverage"
	"github.com/highdim-go/highdim/sketch"
)

const houses = `area,town,price
50,Ayr,150
70,Ayr,215
90,Ayr,260
60,Bude,230
80,Bude,275
99,Bude,345
`

// fitHouses fits the price of six houses to their area and town.
func fitHouses(ctx context.Context) (*dataset.Table, *leverage.Model) {
	table := must(dataset.ReadTable(ctx, strings.NewReader(houses),
		dataset.WithTarget("price"), dataset.WithCategorical("town")))
	return table, must(leverage.Fit(ctx, table.X, table.Y, sketch.WithIntercept()))
}

func ExampleInference_Summary() {
	table, model := fitHouses(context.Background())
	fmt.Print(must(model.Summary(table.Names)))
	// Output:
	// Rows: 6; rank 3 of 3 terms
	// Residual standard deviation: 8.39225 on 3 degrees of freedom
	// R²: 0.9901; adjusted: 0.9834; AIC: 44.396086
	// Standard errors: classical; F: 149.5 on 2 and 3 degrees of freedom, p: 0.00099
	//
	//          term    value  std. error      t       p    2.5%   97.5%
	//   (intercept)  9.26242       15.64  0.592     0.6  -40.51  59.035
	//          area  2.84387      0.2124   13.4  0.0009  2.1678  3.5199
	//     town=Bude  47.5093       7.153   6.64   0.007  24.744  70.274
}

func ExampleInference_Terms() {
	table, model := fitHouses(context.Background())
	terms := must(model.Terms(0.95))
	for j, term := range terms[1:] { // the intercept comes first
		fmt.Printf("%s: %.1f to %.1f, p = %.4f\n", table.Names[j], term.Low, term.High, term.P)
	}
	// Output:
	// area: 2.2 to 3.5, p = 0.0009
	// town=Bude: 24.7 to 70.3, p = 0.0070
}

// A house in Bude of 75 m², with the range for the mean of such houses and for a single one.
func ExampleInference_Intervals() {
	ctx := context.Background()
	_, model := fitHouses(ctx)
	p := must(model.Intervals(ctx, mat.NewVecDense(2, []float64{75, 1}), 0.95))[0]
	fmt.Printf("%.0f; mean %.0f to %.0f; one %.0f to %.0f\n",
		p.Value, p.MeanLow, p.MeanHigh, p.Low, p.High)
	// Output: 270; mean 254 to 286; one 239 to 301
}

// No fitted house had a pool, so the data say nothing about the price of one that has.
func ExampleModel_Predict() {
	ctx := context.Background()
	areaAndPool := mat.NewDense(4, 2, []float64{50, 0, 60, 0, 70, 0, 90, 0})
	model := must(leverage.Fit(ctx, areaAndPool, []float64{150, 180, 210, 270}))

	fmt.Printf("%.0f\n", must(model.Predict(ctx, mat.NewVecDense(2, []float64{80, 0}))))
	withPool := mat.NewVecDense(2, []float64{80, 1})
	_, err := model.Predict(ctx, withPool)
	fmt.Println("refused:", err != nil)
	fmt.Println("flagged:", must(model.Intervals(ctx, withPool, 0.95))[0].Undetermined)
	// Output:
	// [240]
	// refused: true
	// flagged: true
}

// The noise grows with x here, so the classical error of the slope is too small.
func ExampleModel_Robust() {
	ctx := context.Background()
	x := mat.NewDense(8, 1, []float64{1, 1, 2, 2, 3, 3, 9, 9})
	y := []float64{1.1, 0.9, 2.1, 1.9, 3.2, 2.8, 13, 5}
	model := must(leverage.Fit(ctx, x, y, sketch.WithIntercept()))
	robust := must(model.Robust(ctx, x, y, leverage.HC3))
	fmt.Printf("slope %.2f ± %.2f, or ± %.2f by HC3\n",
		model.Coef[0], model.StdErr[0], robust.StdErr[0])
	// Output: slope 1.00 ± 0.26, or ± 0.74 by HC3
}

// Pupils of one school share its noise, so eight pupils say little more than four schools.
func ExampleModel_Clustered() {
	ctx := context.Background()
	x := mat.NewDense(8, 1, []float64{1, 1, 2, 2, 3, 3, 4, 4})
	y := []float64{2.1, 1.9, 1.1, 0.9, 5.1, 4.9, 3.1, 2.9}
	schools := []int{1, 1, 2, 2, 3, 3, 4, 4}
	model := must(leverage.Fit(ctx, x, y, sketch.WithIntercept()))
	clustered := must(model.Clustered(ctx, x, y, schools))
	fmt.Printf("p = %.2f, or %.2f by school\n", model.Overall.P, clustered.Overall.P)
	// Output: p = 0.18, or 0.21 by school
}

// Data that do not fit in memory are read twice: once to fit, and once for robust errors.
func ExampleModel_RobustPass() {
	ctx := context.Background()
	xs := []mat.Matrix{mat.NewDense(2, 1, []float64{0, 1}), mat.NewDense(2, 1, []float64{2, 3})}
	ys := [][]float64{{0, 1}, {2, 4}}
	var rows sketch.Accumulator
	for i, x := range xs {
		if err := rows.Add(ctx, x, ys[i]); err != nil {
			panic(err)
		}
	}
	pass := must(leverage.FitAccumulated(ctx, &rows, sketch.WithIntercept())).RobustPass(leverage.HC1)
	for i, x := range xs {
		if err := pass.Add(ctx, x, ys[i]); err != nil {
			panic(err)
		}
	}
	fmt.Printf("%.3f\n", must(pass.Inference(ctx)).StdErr)
	// Output: [0.164]
}

// The terms are the intercept, the area, and the town of Bude.
func ExampleInference_Test() {
	ctx := context.Background()
	_, model := fitHouses(ctx)
	worth := must(model.Contrast(ctx, []float64{0, -20, 1}, 0.95))
	fmt.Printf("Bude less 20 units of area: %.0f to %.0f\n", worth.Low, worth.High)

	both := mat.NewDense(2, 3, []float64{0, 1, 0, 0, 0, 1})
	fmt.Printf("that they are 3 and 50: p = %.2f\n", must(model.Test(ctx, both, []float64{3, 50})).P)
	// Output:
	// Bude less 20 units of area: -39 to 20
	// that they are 3 and 50: p = 0.68
}

// A service loads the model, and reads new files as the training table was read.
func ExampleLoadModel() {
	ctx := context.Background()
	table, fitted := fitHouses(ctx)
	var file bytes.Buffer
	if err := fitted.Save(ctx, &file, table.Schema); err != nil {
		panic(err)
	}

	model, schema, err := leverage.LoadModel(ctx, &file)
	if err != nil {
		panic(err)
	}
	offers := strings.NewReader("town,agent,area\nBude,Kim,75\n")
	rows := must(dataset.ReadTable(ctx, offers, dataset.WithSchema(schema)))
	for _, p := range must(model.Intervals(ctx, rows.X, 0.95)) {
		fmt.Printf("%.0f, between %.0f and %.0f\n", p.Value, p.Low, p.High)
	}
	// Output: 270, between 239 and 301
}
