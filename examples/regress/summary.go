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
	"github.com/highdim-go/highdim/leverage"
)

// mostInfluential returns the positions of up to k rows: those of leverage 1, which
// decide part of the fit alone, and then the others by Cook's distance, or by
// leverage if the fit is too exact to have one.
func (r *regression) mostInfluential(k int) []int {
	influence := make([]float64, len(r.rows))
	order := make([]int, len(r.rows))
	for i, row := range r.rows {
		order[i] = i
		switch {
		case row.FullLeverage:
			influence[i] = math.Inf(1)
		case math.IsNaN(row.Cook):
			influence[i] = row.Leverage
		default:
			influence[i] = row.Cook
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(influence[b], influence[a]) })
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

// heading gives the fit's size and quality.
func (r *regression) heading() string {
	m := r.model
	t := r.table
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
	// Without an intercept R² compares the fit with 0, not with the mean, and is usually higher.
	if !r.intercept {
		name = "R² about zero"
	}
	if math.IsNaN(m.RSquared) {
		return text + name + ": none, as the target does not vary\n"
	}
	text += fmt.Sprintf("%s: %.4f; AIC: %s\n", name, m.RSquared, number(m.AIC, 8))
	text += "Test of all the columns: " + fTest(m.Overall)
	if r.robust != nil {
		text += "; with " + r.robustKind() + " errors, " + fTest(r.robust.Overall)
	}
	return text + "\n"
}

func fTest(test leverage.FTest) string {
	return fmt.Sprintf("F %s, p %s", number(test.F, 4), number(test.P, 2))
}

// robustKind names the errors that stand beside the plain ones.
func (r *regression) robustKind() string {
	if r.table.Groups != nil {
		return "clustered"
	}
	return "HC3"
}

// termNames returns the names in the order of Terms, which has the intercept first.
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
	// Without a degree of freedom the plain errors stand in. They are all NaN, and print as dashes.
	robust, err := cmp.Or(r.robust, &r.model.Inference).Terms(level)
	if err != nil {
		return "", err
	}
	kind := r.robustKind()
	rows := [][]string{{"term", "coefficient", "std. error", "t", kind + " error", "t", "p"}}
	var undeterminedNote, robustNote string
	for j, name := range r.termNames() {
		stdErr := number(plain[j].StdErr, 4)
		if plain[j].Undetermined {
			stdErr = "undetermined"
			undeterminedNote = "An undetermined term is zero or depends on others, so other values " +
				"fit as well; these have the least norm.\n"
		} else if r.robust != nil && math.IsNaN(robust[j].StdErr) {
			robustNote = "A term has no " + kind + " error if it rests on a row or a cluster that " +
				"the fit passes through, as no residual then shows the noise.\n"
		}
		rows = append(rows, []string{
			printable.Line(name), number(plain[j].Value, 6), stdErr, number(plain[j].T, 3),
			number(robust[j].StdErr, 4), number(robust[j].T, 3), number(robust[j].P, 2),
		})
	}
	return columns(rows) + undeterminedNote + robustNote, nil
}

// references names the level of each categorical column that has no term.
func (r *regression) references() string {
	sentence := "The levels of %s are compared with %s.\n"
	if !r.intercept { // which would have carried that level's effect
		sentence = "Without an intercept, the effect of %s = %s is held at 0.\n"
	}
	text := ""
	for _, name := range slices.Sorted(maps.Keys(r.table.Levels)) {
		text += fmt.Sprintf(sentence,
			printable.Line(name), printable.Line(r.table.Levels[name][0]))
	}
	return text
}

// influences lists some rows by their lines in the file, where the user can look them up.
func (r *regression) influences(top []int) string {
	rows := [][]string{{"line", "target", "residual", "leverage", "studentized", "Cook's distance"}}
	var notes string
	for _, i := range top {
		row := r.rows[i]
		if row.FullLeverage {
			row.Residual = 0 // as it is, but for rounding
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

// columns lines the cells up on the right, as suits numbers.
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
