package lsh

// The analysis of the textbook scheme. One random hyperplane leaves two vectors at an angle θ on
// the same side with probability 1 − θ/π, and the bits and tables are independent. Powers are
// taken through logarithms, as the probabilities may be within rounding of 0 or 1.

import (
	"math"

	"github.com/highdim-go/highdim/internal/errs"
)

// CollisionProbability returns (1 − angle/π)^bits, the chance that two vectors
// at that angle, in radians from 0 to π, share a bucket of one table.
func CollisionProbability(angle float64, bits int) (float64, error) {
	return FindProbability(angle, bits, 1)
}

// FindProbability returns 1 − (1 − p)^tables, where p is the
// [CollisionProbability]: the chance that a row at that angle from the query
// shares a bucket with it in at least one table.
func FindProbability(angle float64, bits, tables int) (float64, error) {
	if !(angle >= 0 && angle <= math.Pi) {
		return 0, errs.Inputf("the angle is %v, outside [0, π]", angle)
	}
	if bits < 1 || tables < 1 {
		return 0, errs.Inputf("%d bits and %d tables: both must be at least 1", bits, tables)
	}
	p := math.Exp(float64(bits) * logAgreement(angle))
	// This form keeps the digits of a tiny p, and the subtraction gives 0 where −x would give −0.
	return 0 - math.Expm1(float64(tables)*math.Log1p(-p)), nil
}

// ExpectedCandidates returns n times the [FindProbability]: how many of n rows
// at that angle share a bucket with the query on average, and so an upper bound
// for n rows that are at least that far away.
func ExpectedCandidates(n int, angle float64, bits, tables int) (float64, error) {
	if n < 0 {
		return 0, errs.Inputf("the number of rows is %d", n)
	}
	p, err := FindProbability(angle, bits, tables)
	return float64(n) * p, err
}

// HandoutConfig returns the settings that Stanford's CS168 gives for n rows:
// ⌈15 ln n⌉ bits, ⌈5√n⌉ tables and at most 10√n candidates. They aim to find a
// row within 0.1 rad with probability 0.99 among about 5√n rows past 0.2 rad. As
// 15 is rounded down, a large n has somewhat more of those: 5,698 at a million.
func HandoutConfig(n int) (Config, error) {
	if err := checkCount(n); err != nil {
		return Config{}, err
	}
	rows := float64(n)
	return textbookConfig(15*math.Log(rows), 5*math.Sqrt(rows), 0)
}

// Exponent returns ρ = ln(1 − angle/π) / ln(1 − c·angle/π), which is at most
// 1/c. If some row is within angle of the query, finding one within c·angle among
// n rows takes about n^ρ tables and candidates. It needs angle > 0, c ≥ 1 and
// c·angle < π.
func Exponent(angle, c float64) (float64, error) {
	if !(angle > 0 && c >= 1 && c*angle < math.Pi) {
		const needs = "angle > 0, c ≥ 1 and c·angle < π"
		return 0, errs.Inputf("the angle is %v and the factor %v: they need %s", angle, c, needs)
	}
	return logAgreement(angle) / logAgreement(c*angle), nil
}

// ConfigFor is [HandoutConfig] for any angle and approximation factor c. It takes
// the fewest bits with which a table holds, on average, at most one of n rows past
// c·angle in the query's bucket, and about 5·n^ρ tables (see [Exponent]), with which
// a row within angle is in some bucket with probability over 0.99. The cap is twice
// the number of tables.
func ConfigFor(n int, angle, c float64) (Config, error) {
	if err := checkCount(n); err != nil {
		return Config{}, err
	}
	if _, err := Exponent(angle, c); err != nil {
		return Config{}, err
	}
	// This makes n·(1 − c·angle/π)^bits ≤ 1. If a near row collides with probability q, then
	// 5/q tables all miss it with probability under e⁻⁵.
	bits := max(1, math.Ceil(-math.Log(float64(n))/logAgreement(c*angle)))
	tables := math.Ceil(5 * math.Exp(-bits*logAgreement(angle)))
	return textbookConfig(bits, tables, 2*tables)
}

// logAgreement returns the logarithm of the chance that one hyperplane leaves two
// vectors on the same side.
func logAgreement(angle float64) float64 { return math.Log1p(-angle / math.Pi) }

func checkCount(n int) error {
	if n < 1 {
		return errs.Inputf("the number of rows is %d, not positive", n)
	}
	return nil
}

// textbookConfig rounds the bits and tables up. A cap of 0 stands for the default.
func textbookConfig(bits, tables, candidates float64) (Config, error) {
	if !(max(bits, tables, candidates) < math.MaxInt) {
		return Config{}, errs.TooLargef("%.3g tables of %.3g bits", tables, bits)
	}
	return Config{
		Bits:          max(1, int(math.Ceil(bits))),
		Tables:        int(math.Ceil(tables)),
		MaxCandidates: int(candidates),
	}, nil
}
