package leverage

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/highdim-go/highdim/internal/errs"
)

// Summary describes the fit as text: its size and quality, and a line for each term with its
// standard error, t, p and 95% interval. names has one for each column, as dataset.Table.Names
// does; if it is nil, they are x1, x2 and so on. The text is for people, and its layout may change.
func (in *Inference) Summary(names []string) (string, error) {
	terms, err := in.Terms(0.95)
	if err != nil {
		return "", err
	}
	labels, err := in.labels(names)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.WriteString(in.heading(len(terms)))

	// Writing to a Builder cannot fail.
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintln(table, "term\tvalue\tstd. error\tt\tp\t2.5%\t97.5%\t")
	note := ""
	for j, term := range terms {
		stdErr := number(term.StdErr, 4)
		if term.Undetermined {
			stdErr = "undetermined"
			note = "An undetermined term is zero or depends on others, so other values fit as well.\n"
		}
		cells := []string{
			labels[j], number(term.Value, 6), stdErr, number(term.T, 3), number(term.P, 2),
			number(term.Low, 5), number(term.High, 5),
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")+"\t")
	}
	_ = table.Flush()
	return text.String() + note, nil
}

// heading returns the lines above the terms.
func (in *Inference) heading(terms int) string {
	core := in.core
	overall := in.Overall
	freedom, sigma := core.Noise()
	plain, adjusted := core.RSquared()
	about := ""
	if !in.hasIntercept() {
		about = " about zero"
	}
	return fmt.Sprintf("Rows: %d; rank %d of %d terms\n", core.Rows(), core.Rank, terms) +
		fmt.Sprintf("Residual standard deviation: %s on %d degrees of freedom\n",
			number(sigma, 6), freedom) +
		fmt.Sprintf("R²%s: %s; adjusted: %s; AIC: %s\n",
			about, number(plain, 4), number(adjusted, 4), number(core.AIC(), 8)) +
		fmt.Sprintf("Standard errors: %s; F: %s on %d and %d degrees of freedom, p: %s\n\n", in.kind,
			number(overall.F, 4), overall.Contrasts, overall.DegreesOfFreedom, number(overall.P, 2))
}

// labels returns a name for each term. One that could break the table, or command a terminal, is
// quoted.
func (in *Inference) labels(names []string) ([]string, error) {
	cols := in.core.Coef.Cols
	if names != nil && len(names) != cols {
		return nil, errs.Inputf("%d names are given for %d columns", len(names), cols)
	}
	var labels []string
	if in.hasIntercept() {
		labels = append(labels, "(intercept)")
	}
	hidden := func(r rune) bool { return !strconv.IsGraphic(r) || r == utf8.RuneError }
	for j := range cols {
		switch {
		case names == nil:
			labels = append(labels, "x"+strconv.Itoa(j+1))
		case strings.ContainsFunc(names[j], hidden):
			labels = append(labels, strconv.Quote(names[j]))
		default:
			labels = append(labels, names[j])
		}
	}
	return labels, nil
}

// number writes a dash for NaN, which marks a value without meaning.
func number(v float64, digits int) string {
	if math.IsNaN(v) {
		return "-"
	}
	return strconv.FormatFloat(v, 'g', digits, 64)
}
