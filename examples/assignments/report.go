package main

import (
	"bytes"
	"embed"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"text/template"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/highdim-go/highdim/examples/internal/chart"
	"github.com/highdim-go/highdim/examples/internal/printable"
)

// Each file of report/ defines a section NAME and "NAME summary", the lines that
// are printed. A sentence there holds for any data, or is chosen by the numbers.
//
//go:embed report/*.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"code":  printable.Markdown,
	"line":  printable.Line,
	"count": count,
	"sig":   significant,
	"f3":    func(v float64) string { return fmt.Sprintf("%.3f", v) },
	"f4":    func(v float64) string { return fmt.Sprintf("%.4f", v) },
	"pct":   func(v float64) string { return fmt.Sprintf("%.1f%%", 100*v) },
	"rest":  func(v float64) float64 { return 1 - v },
}).ParseFS(templateFiles, "report/*.tmpl"))

// result is what a part computed. Its template reads its exported fields.
type result interface{ figures() []figure }

// figure is a chart and the name of its file.
type figure struct {
	file string
	chart.Figure
}

// report gathers the Markdown, and saves figures and prints summaries as they come.
type report struct {
	dir      string
	stdout   io.Writer
	progress progress

	text    bytes.Buffer // of report.md so far
	figures int          // saved so far
}

// add saves a part's figures and writes its section.
func (r *report) add(name string, res result) error {
	figures := res.figures()
	for i := range r.progress.steps("drawing", len(figures)) {
		if err := figures[i].Save(filepath.Join(r.dir, figures[i].file)); err != nil {
			return err
		}
		r.figures++
	}
	return r.write(name, res)
}

// write fills the named section and its summary from data.
func (r *report) write(name string, data any) error {
	if err := templates.ExecuteTemplate(&r.text, name, data); err != nil {
		return err
	}
	return templates.ExecuteTemplate(r.stdout, name+" summary", data)
}

// count writes n with its thousands apart.
func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// significant writes v to three digits, or to the unit if it has more.
func significant(v float64) string {
	// From 99.95 on, three digits round to 100 or more, and %g would end in a point or an exponent.
	if math.Abs(v) >= 99.95 && math.Abs(v) < 1e9 {
		return count(int(math.Round(v)))
	}
	return fmt.Sprintf("%#.3g", v)
}
