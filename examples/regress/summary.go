package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/highdim-go/highdim/examples/internal/printable"
)

// mostInfluential returns the positions of up to k rows: those of leverage 1, which
// decide part of the fit alone, and then the others by Cook's distance, or by
// leverage if the fit is too exact to have one.
func (r *regression) mostInfluential(k int) []int {
	weights := make([]float64, len(r.rows))
	order := make([]int, len(r.rows))
	for i, row := range r.rows {
		order[i] = i
		switch {
		case row.FullLeverage:
			weights[i] = math.Inf(1)
		case math.IsNaN(row.Cook):
			weights[i] = row.Leverage
		default:
			weights[i] = row.Cook
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	return order[:min(k, len(order))]
}

// summary describes the fit, its coefficients and the given rows.
func (r *regression) summary(top []int) (string, error) {
	coefficients, err := r.coefficients()
	if err != nil {
		return "", err
	}
	text := r.heading() + "\n" + coefficients + r.references()
	if len(top) > 0 {
		text += "\nMost influential rows\n" + r.influences(top)
	}
	return text, nil
}

func (r *regression) heading() string {
	m, t := r.model, r.table
	text := fmt.Sprintf("Target: column %s of %s\nRows: %d",
		printable.Line(t.Target), printable.Line(r.file), len(t.Y))
	if t.Dropped > 0 {
		text += fmt.Sprintf(", after dropping %d with blanks", t.Dropped)
	}
	text += fmt.Sprintf("\nRank: %d of %d terms; condition number about %.2g after scaling\n",
		m.Rank, len(r.termNames()), m.Cond)
	text += fmt.Sprintf("Residual standard deviation: %s on %d degrees of freedom\n",
		number(m.Sigma, 6), m.DegreesOfFreedom)
	name := "R²"
	if !r.intercept {
		name = "R² about zero"
	}
	if math.IsNaN(m.RSquared) {
		return text + name + ": none, as the target does not vary\n"
	}
	return text + fmt.Sprintf("%s: %.4f; F: %s; AIC: %s\n",
		name, m.RSquared, number(m.Overall.F, 4), number(m.AIC, 8))
}

func (r *regression) termNames() []string {
	if r.intercept {
		return append([]string{"(intercept)"}, r.table.Names...)
	}
	return r.table.Names
}

// level is that of the intervals.
const level = 0.95

// coefficients lists each term with its plain error, and its robust error beside that.
func (r *regression) coefficients() (string, error) {
	plain, err := r.model.Terms(level)
	if err != nil {
		return "", err
	}
	robust, err := cmp.Or(r.robust, &r.model.Inference).Terms(level)
	if err != nil {
		return "", err
	}
	kind := "HC3"
	if r.table.Groups != nil {
		kind = "clustered"
	}
	rows := [][]string{{"term", "coefficient", "std. error", "t", kind + " error", "t", "p"}}
	notes := ""
	for j, name := range r.termNames() {
		stdErr := number(plain[j].StdErr, 4)
		if plain[j].Undetermined {
			stdErr = "undetermined"
			notes = "An undetermined term is zero or depends on others, so other values fit as " +
				"well; these have the least norm.\n"
		}
		rows = append(rows, []string{
			printable.Line(name), number(plain[j].Value, 6), stdErr, number(plain[j].T, 3),
			number(robust[j].StdErr, 4), number(robust[j].T, 3), number(robust[j].P, 2),
		})
	}
	return columns(rows) + notes, nil
}

// references names the level of each categorical column that has no term.
func (r *regression) references() string {
	text := ""
	for _, name := range slices.Sorted(maps.Keys(r.table.Levels)) {
		text += fmt.Sprintf("The levels of %s are compared with %s.\n",
			printable.Line(name), printable.Line(r.table.Levels[name][0]))
	}
	return text
}

func (r *regression) influences(top []int) string {
	rows := [][]string{{"line", "target", "residual", "leverage", "studentized", "Cook's distance"}}
	var notes string
	for _, i := range top {
		row := r.rows[i]
		if row.FullLeverage {
			row.Residual = 0
			notes = "The fit passes through a row of leverage 1 whatever its target, so its error " +
				"cannot be judged.\n"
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
