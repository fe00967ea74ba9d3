package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/highdim-go/highdim/dataset"
)

const usage = `usage: regress [flags] FILE

Fits a linear regression to a table, prints the coefficients with plain and robust
errors and the most influential rows, and plots the residuals. With -apply it
predicts the table's rows from a saved model instead. A column is named by its
header or its position: 1 is the first and -1 the last.

`

// config is what the command line asks for.
type config struct {
	file        string // the table
	plot        string // where the plots go, or "" for nowhere
	save, apply string // files of a model; at most one is set
	top         int    // how many influential rows to list
	noIntercept bool
	reading     []dataset.Option // for the table
}

// optionFlags has the flag for each option that the reader's errors suggest.
var optionFlags = map[string]string{
	"WithCategorical": "-categorical", "WithColumns": "-columns", "WithoutColumns": "-without",
	"WithComments": "-comments", "WithDecimal": "-decimal", "WithDelimiter": "-delimiter",
	"WithDropBlanks": "-drop-blanks", "WithHeader": "-header", "WithQuotes": "-quotes",
	"WithWeights": "-weights", "WithGroups": "-cluster", "WithTarget": "-target",
	"WithRowLabels": "-row-labels", "WithRows": "-rows", "WithSkipLines": "-skip",
}

// optionCall matches an option in a message, with its arguments if it has any.
var optionCall = regexp.MustCompile(`(With\w+)(?:\(("(?:[^"\\]|\\.)*"|[^)]*)\))?`)

// inFlags rewrites the advice in a reader's message, so that WithRows(1, -1) is -rows=1,-1.
//
// The library names its options, which a user of this program cannot call.
func inFlags(message string) string {
	return optionCall.ReplaceAllStringFunc(message, func(call string) string {
		match := optionCall.FindStringSubmatch(call)
		name := optionFlags[match[1]]
		args := match[2]
		switch {
		case name == "": // a word that only looks like an option, or one without a flag
			return call
		case name == "-header" && args == "":
			return "-header=true or -header=false"
		case name == "-rows":
			args = strings.ReplaceAll(args, " ", "")
		}
		// A boolean flag takes its value only after "=", so that form serves for all.
		return strings.TrimSuffix(name+"="+args, "=")
	})
}

// parseFlags reports any error on stderr, with the usage.
func parseFlags(args []string, stderr io.Writer) (config, error) {
	var c config
	flags := flag.NewFlagSet("regress", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		_, _ = io.WriteString(stderr, usage)
		flags.PrintDefaults()
	}
	flags.StringVar(&c.plot, "plot", filepath.Join("out", "influence.png"),
		"write the plots to `FILE`, a .png; empty for none")
	flags.StringVar(&c.save, "save", "", "save the model to `FILE`, a .model")
	flags.StringVar(&c.apply, "apply", "", "print predictions of the model in `FILE`, as CSV")
	flags.IntVar(&c.top, "top", 10, "list the `N` most influential rows")
	flags.BoolVar(&c.noIntercept, "no-intercept", false, "fit without a constant term")
	target := flags.String("target", "-1", "the `COLUMN` to predict")
	dropBlanks := flags.Bool("drop-blanks", false, "leave out rows with a blank cell")
	c.addReadingFlags(flags)
	if err := flags.Parse(args); err != nil {
		return c, err
	}
	c.file = flags.Arg(0)
	if c.apply == "" { // a saved model names its own columns
		c.reading = append(c.reading, dataset.WithTarget(*target))
	}
	if *dropBlanks {
		c.reading = append(c.reading, dataset.WithDropBlanks())
	}

	var err error
	switch {
	case flags.NArg() != 1:
		err = errors.New("give one file, after the flags")
	case c.top < 0:
		err = errors.New("-top is negative")
	case c.plot != "" && !strings.EqualFold(filepath.Ext(c.plot), ".png"):
		err = errors.New("-plot must end in .png") // which also keeps it off the data
	case c.save != "" && filepath.Ext(c.save) != ".model":
		err = errors.New("-save must end in .model") // likewise
	case c.save != "" && c.apply != "":
		err = errors.New("give -save or -apply, not both")
	default:
		return c, nil
	}
	_, _ = fmt.Fprintln(stderr, err)
	flags.Usage()
	return c, err
}

// addReadingFlags defines the flags that each become an option of the reader.
func (c *config) addReadingFlags(flags *flag.FlagSet) {
	// An error stops the parsing, so the option that comes with one is never used.
	add := func(option dataset.Option, err error) error {
		c.reading = append(c.reading, option)
		return err
	}
	flags.Func("columns", "use only these `COLUMNS`, separated by commas", func(v string) error {
		return add(dataset.WithColumns(strings.Split(v, ",")...), nil)
	})
	flags.Func("categorical", "treat these `COLUMNS` as categories", func(v string) error {
		for name := range strings.SplitSeq(v, ",") {
			c.reading = append(c.reading, dataset.WithCategorical(name))
		}
		return nil
	})
	flags.Func("weights", "weight each row by this `COLUMN`", func(v string) error {
		return add(dataset.WithWeights(v), nil)
	})
	flags.Func("cluster", "cluster the robust errors by this `COLUMN`", func(v string) error {
		return add(dataset.WithGroups(v), nil)
	})
	flags.Func("skip", "ignore the first `N` lines", func(v string) error {
		lines, err := strconv.Atoi(v)
		return add(dataset.WithSkipLines(lines), err)
	})
	flags.Func("without", "leave out these `COLUMNS`, separated by commas", func(v string) error {
		return add(dataset.WithoutColumns(strings.Split(v, ",")...), nil)
	})
	flags.Func("rows", "read `FIRST,COUNT` rows, from 0; a count of -1 is all", func(v string) error {
		var first, count int
		_, err := fmt.Sscanf(v, "%d,%d", &first, &count)
		return add(dataset.WithRows(first, count), err)
	})
	// These have three states: left out, the reader decides.
	whether := func(name, what string, option func(bool) dataset.Option) {
		flags.BoolFunc(name, "whether "+what+", if that cannot be seen", func(v string) error {
			yes, err := strconv.ParseBool(v)
			return add(option(yes), err)
		})
	}
	whether("header", "there is a header", dataset.WithHeader)
	whether("row-labels", "the first column labels the rows", dataset.WithRowLabels)
	whether("quotes", "double quotes enclose cells", dataset.WithQuotes)
	whether("comments", "lines that start with # are comments", dataset.WithComments)
	flags.Func("decimal", "the decimal `MARK`, . or , if that cannot be seen", func(v string) error {
		mark, err := character(v)
		return add(dataset.WithDecimal(mark), err)
	})
	const between = "the `CHARACTER` between cells (\\t for a tab), if that cannot be seen"
	flags.Func("delimiter", between, func(v string) error {
		delimiter, err := character(v)
		return add(dataset.WithDelimiter(delimiter), err)
	})
}

// character reads one character, or an escape such as \t, which is easier to type than a tab.
func character(s string) (rune, error) {
	r, _, rest, err := strconv.UnquoteChar(s, 0)
	if err != nil || rest != "" {
		return 0, errors.New("not one character")
	}
	return r, nil
}
