package decimal

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/highdim-go/highdim/internal/testkit"
)

// checkScan compares Plain with strconv, which also reads forms such as
// Inf, 0x1p3 and 1_0 that no table means as numbers.
func checkScan(t *testing.T, text string) {
	want, err := strconv.ParseFloat(text, 64)
	valid := err == nil && strings.Trim(text, "0123456789+-.eE") == ""
	got, ok := Plain([]byte(text), '.')
	if ok != valid || ok && math.Float64bits(got) != math.Float64bits(want) {
		require.Failf(t, "wrong number", "%q gave %v, %v; want %v, %v", text, got, ok, want, valid)
	}
}

func TestNumbersAreRoundedAsStrconvRoundsThem(t *testing.T) {
	for _, text := range strings.Fields(`0 -0 +1 1. .5 . - e5 1e 1e+
		1e400 1e-400 4.9e-324 2.2250738585072011e-308
		1.7976931348623157e308 1.7976931348623159e308 9007199254740993
		9007199254740992.5 1e23 8.41e21 0e999999
		18446744073709551616 0.000000000000000000000001234 00000000000000000000001
		1e18446744073709551617 1.2.3 --1`) {
		checkScan(t, text)
	}
	rng := testkit.Rand(1)
	for range 40_000 {
		v := math.Float64frombits(rng.Uint64())
		checkScan(t, strconv.FormatFloat(v, 'e', rng.IntN(21)-1, 64))
		v = rng.NormFloat64() * math.Pow10(rng.IntN(20)-6)
		checkScan(t, strconv.FormatFloat(v, 'f', rng.IntN(22), 64))
		// Exactly halfway between two floats, and one last digit to each side.
		tie := (rng.Uint64()>>10 | 1<<53 | 1) << rng.IntN(10)
		checkScan(t, strconv.FormatUint(tie+rng.Uint64N(3)-1, 10))
		scaled := new(big.Float).SetMantExp(new(big.Float).SetUint64(tie), -rng.IntN(12))
		checkScan(t, scaled.Text('f', 3))
	}
}

func FuzzNumber(f *testing.F) {
	f.Add("-12.5e-3")
	f.Add("1,234.5")
	f.Fuzz(func(t *testing.T, text string) {
		checkScan(t, text)
		if v, err := (Notation{}).Parse([]byte(text)); err == nil {
			require.False(t, math.IsNaN(v) || math.IsInf(v, 0))
		}
	})
}

func TestEachNotationReadsOnlyWhatHasOneMeaning(t *testing.T) {
	notations := []Notation{
		{}, {Wary: true}, {Mark: '.'}, {Mark: ','},
		{Mark: '.', Grouped: true}, {Mark: ',', Grouped: true},
	}
	const twoWays, other, text = "two ways", "decimal mark", "not a number"
	for cell, want := range map[string][6]string{
		"1,234":       {twoWays, twoWays, twoWays, "1.234", "1234", "1.234"},
		"1.234":       {"1.234", twoWays, "1.234", twoWays, "1.234", "1234"},
		"0,234":       {"0.234", "0.234", other, "0.234", other, "0.234"},
		"1.5":         {"1.5", "1.5", "1.5", other, "1.5", other},
		"-1,234.5":    {"-1234.5", "-1234.5", "-1234.5", other, "-1234.5", other},
		"1.234,5":     {"1234.5", "1234.5", other, "1234.5", other, "1234.5"},
		"12\u00a0345": {"12345", "12345", "12345", "12345", "12345", "12345"},
		"(７)":         {"-7", "-7", "-7", "-7", "-7", "-7"},
		"1,23,456":    {text, text, text, text, text, text},
		"1 2":         {text, text, text, text, text, text},
		"(-5)":        {text, text, text, text, text, text},
		"2020-1":      {text, text, text, text, text, text},
	} {
		for k, n := range notations {
			if v, err := n.Parse([]byte(cell)); err != nil {
				assert.ErrorContains(t, err, want[k], "%q in %+v", cell, n)
			} else {
				assert.Equal(t, want[k], fmt.Sprint(v), "%q in %+v", cell, n)
			}
		}
	}
}
