package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/highdim-go/highdim/examples/internal/printable"
)

// mostInfluential returns the positions of up to k rows: those of leverage 1, which
// decide part of the fit alone, and then the others by Cook's distance, or by
// leverage if the fit is too exact to have one.
func (r *regression) mostInfluential(k int) []int {
	weights, order := make([]float64, len(r.rows)), make([]int, len(r.rows))
	for i, row := range r.rows {
		switch order[i] = i; {
		case row.FullLeverage:
			weights[i] = math.Inf(1)
		case math.IsNaN(row.Cook):
			weights[i] = row.Leverage
		default:
			weights[i] = row.Cook
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), a-b) })
	return order[:min(k, len(order))]
}

// summary describes the fit, its coefficients and the given rows.
func (r *regression) summary(top []int) string {
	m, t := r.model, r.table
	text := fmt.Sprintf("Target: column %s of %s\nRows: %d", printable.Line(t.Target), printable.Line(r.file), len(t.Y))
	if t.Dropped > 0 {
		text += fmt.Sprintf(", after dropping %d with blanks", t.Dropped)
	}
	terms := len(t.Names)
	if r.intercept {
		terms++
	}
	text += fmt.Sprintf("\nRank: %d of %d terms; condition number about %.2g after scaling\n", m.Rank, terms, m.Cond)
	text += fmt.Sprintf("Residual standard deviation: %s on %d degrees of freedom\n", number(m.Sigma, 6), m.DegreesOfFreedom)
	text += r.explained() + "\n" + r.coefficients()
	if len(top) > 0 {
		text += "\nMost influential rows\n" + r.influences(top)
	}
	return text
}

// explained gives R², which without an intercept compares with 0 and not the mean.
func (r *regression) explained() string {
	name, deviations := "R² about zero", slices.Clone(r.table.Y)
	if r.intercept {
		name = "R²"
		floats.AddConst(-deviations[0], deviations) // exact for a constant target
		floats.AddConst(-stat.Mean(deviations, nil), deviations)
	}
	left := r.model.ResidualNorm / floats.Norm(deviations, 2)
	if math.IsNaN(left) || math.IsInf(left, 0) {
		return name + ": none, as the target does not vary\n"
	}
	return fmt.Sprintf("%s: %.4f\n", name, max(0, 1-left*left))
}

func (r *regression) coefficients() string {
	m := r.model
	rows := [][]string{{"term", "coefficient", "std. error", "t"}}
	var notes string
	add := func(name string, coef, stdErr float64, undetermined bool) {
		row := []string{printable.Line(name), number(coef, 6), number(stdErr, 4), number(coef/stdErr, 3)}
		if undetermined {
			row[2], notes = "undetermined", "An undetermined term is zero or depends on others, so other values fit as well; these have the least norm.\n"
		}
		rows = append(rows, row)
	}
	if r.intercept {
		add("(intercept)", m.Intercept, m.InterceptStdErr, m.InterceptUndetermined)
	}
	for j, name := range r.table.Names {
		add(name, m.Coef[j], m.StdErr[j], m.Undetermined[j])
	}
	var references []string
	for name, levels := range r.table.Levels {
		references = append(references, printable.Line(fmt.Sprintf("The levels of %s are compared with %s.", name, levels[0]))+"\n")
	}
	slices.Sort(references)
	return columns(rows) + notes + strings.Join(references, "")
}

func (r *regression) influences(top []int) string {
	rows := [][]string{{"line", "target", "residual", "leverage", "studentized", "Cook's distance"}}
	var notes string
	for _, i := range top {
		row := r.rows[i]
		if row.FullLeverage {
			row.Residual, notes = 0, "The fit passes through a row of leverage 1 whatever its target, so its error cannot be judged.\n"
		}
		rows = append(rows, []string{
			strconv.Itoa(r.table.Lines[i]), number(r.table.Y[i], 6), number(row.Residual, 6),
			number(row.Leverage, 4), number(row.Studentized, 4), number(row.Cook, 4),
		})
	}
	return columns(rows) + notes
}

// number writes a dash for NaN, which marks a value without meaning.
func number(v float64, digits int) string {
	if math.IsNaN(v) {
		return "-"
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}

func columns(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	// Writing to a Builder cannot fail.
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")+"\t")
	}
	_ = w.Flush()
	return text.String()
}
