package testkit

import (
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// NISTNames lists NIST's linear least-squares reference problems.
var NISTNames = []string{
	"Filip", "Longley", "NoInt1", "NoInt2", "Norris", "Pontius",
	"Wampler1", "Wampler2", "Wampler3", "Wampler4", "Wampler5",
}

// Certified is one of them. X has a column for each parameter, so its first holds
// ones if there is an intercept.
type Certified struct {
	X            *mat.Dense
	Y            []float64
	Intercept    bool
	Coef, StdErr []float64 // NIST's certified values, for each column of X
}

// nistParameter matches a line such as "B2  0.5  0.01": a parameter's number, its value and its
// standard error. The number is a power of x or, where there are several x, which one it is.
var nistParameter = regexp.MustCompile(`(?m)^\s+B(\d+)\s+(\S+)\s+(\S+)\s*$`)

// NIST reads a problem from the real data, or skips the test.
func NIST(tb testing.TB, name string) Certified {
	tb.Helper()
	text, err := os.ReadFile(DataPath(tb, "nist", name+".dat"))
	if err != nil {
		tb.Fatal(err)
	}
	parse := func(s string) float64 {
		v, err := strconv.ParseFloat(s, 64)
		if err != nil {
			tb.Fatal(err)
		}
		return v
	}
	var c Certified
	var powers, data []float64
	for _, m := range nistParameter.FindAllStringSubmatch(string(text), -1) {
		powers = append(powers, parse(m[1]))
		c.Coef = append(c.Coef, parse(m[2]))
		c.StdErr = append(c.StdErr, parse(m[3]))
	}
	// The data start on line 61: y, and then one x for a polynomial or one for each parameter.
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[60:] {
		cells := strings.Fields(line)
		c.Y = append(c.Y, parse(cells[0]))
		for _, k := range powers {
			if len(cells) > 2 && k > 0 {
				data = append(data, parse(cells[int(k)]))
			} else {
				data = append(data, power(parse(cells[1]), int(k)))
			}
		}
	}
	c.X = mat.NewDense(len(c.Y), len(powers), data)
	c.Intercept = powers[0] == 0
	return c
}

// power is correctly rounded, unlike math.Pow.
func power(x float64, k int) float64 {
	p := number(1)
	for range k {
		p.Mul(p, number(x))
	}
	return rounded(p)
}

// Digits returns the fewest correct digits of any value, at most 15. The error is
// relative, or absolute where the truth is 0.
func Digits(truth, got []float64) float64 {
	digits := 15.0
	for j, v := range truth {
		miss := math.Abs(got[j] - v)
		if v != 0 {
			miss /= math.Abs(v)
		}
		digits = min(digits, -math.Log10(miss))
	}
	return digits
}
