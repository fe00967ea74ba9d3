package main

import (
	"math"
	"sort"

	"github.com/highdim-go/highdim/lsh"
)

// theory is the numbers in part 3's answers that need no data.
type theory struct {
	NearBit    float64 // the chance that one bit agrees at nearAngle
	BitsFactor float64 // the d/ln n at which 0.937^d is 1/n
	NearPower  float64 // the p for which 0.968^d is then n^-p
	FindBound  float64 // 1 − 1/e⁵

	Large     prediction // for a million points
	BreakEven int        // the n from which a query takes fewer inner products than a scan
	Factors   []factorSetting
}

// prediction is what the collision law says of the handout's settings for N points.
type prediction struct {
	N      int
	Config lsh.Config
	Find   float64 // the chance of finding a point at nearAngle
	Far    float64 // the expected candidates among N points at farAngle
	Claim  float64 // the handout's bound on those, 5√N
}

// factorSetting is the scheme that finds a point within C·nearAngle.
type factorSetting struct {
	C, Exponent float64
	Config      lsh.Config
}

func workTheory() (t *theory, err error) {
	t = &theory{BitsFactor: -1 / math.Log(0.937), NearPower: math.Log(0.968) / math.Log(0.937), FindBound: -math.Expm1(-5)}
	if t.NearBit, err = lsh.CollisionProbability(nearAngle, 1); err != nil {
		return nil, err
	}
	if t.Large, err = predict(1_000_000); err != nil {
		return nil, err
	}
	t.BreakEven = sort.Search(1<<30, func(points int) bool {
		n := float64(points)
		return points > 1 && 15*math.Log(n)*5*math.Sqrt(n)+10*math.Sqrt(n) < n
	})
	for _, c := range []float64{1.5, 2, 3, 5} {
		f := factorSetting{C: c}
		if f.Exponent, err = lsh.Exponent(nearAngle, c); err != nil {
			return nil, err
		}
		if f.Config, err = lsh.ConfigFor(t.Large.N, nearAngle, c); err != nil {
			return nil, err
		}
		t.Factors = append(t.Factors, f)
	}
	return t, nil
}

func predict(n int) (p prediction, err error) {
	p = prediction{N: n, Claim: 5 * math.Sqrt(float64(n))}
	if p.Config, err = lsh.HandoutConfig(n); err != nil {
		return p, err
	}
	if p.Find, err = lsh.FindProbability(nearAngle, p.Config.Bits, p.Config.Tables); err != nil {
		return p, err
	}
	p.Far, err = lsh.ExpectedCandidates(n, farAngle, p.Config.Bits, p.Config.Tables)
	return p, err
}
