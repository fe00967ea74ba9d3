package main

import (
	"math"
	"sort"

	"github.com/highdim-go/highdim/lsh"
)

// theory is the numbers in part 3's answers that need no data. The handout rounds the chance that
// one bit agrees down to 0.968 at nearAngle, and up to 0.937 at farAngle.
type theory struct {
	NearBit    float64 // the chance that one bit agrees at nearAngle
	BitsFactor float64 // the d/ln n at which 0.937^d is 1/n
	NearPower  float64 // the p for which 0.968^d is then n^-p
	FindBound  float64 // 1 − 1/e⁵, the least chance that 5√n tables then find a near point

	Large     prediction      // for a million points
	BreakEven int             // the n from which a query takes fewer inner products than a scan
	Factors   []factorSetting // for part 3(g)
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
	C float64
	// Exponent is ρ = ln p₁ / ln p₂, where p₁ and p₂ are the chances that one bit agrees at
	// nearAngle and at C times that.
	Exponent float64

	// RealBits and RealTables are the analysis's d = ln n / ln(1/p₂) and ℓ = 5n^ρ.
	RealBits, RealTables float64
	// Config has d rounded up, and the tables that make up for the longer key.
	Config lsh.Config
}

// computeTheory gets the numbers from package lsh wherever it has a function for them.
func computeTheory() (*theory, error) {
	nearBit, err := lsh.CollisionProbability(nearAngle, 1)
	if err != nil {
		return nil, err
	}
	large, err := predict(1_000_000)
	if err != nil {
		return nil, err
	}
	t := &theory{
		NearBit:    nearBit,
		BitsFactor: -1 / math.Log(0.937),
		NearPower:  math.Log(0.968) / math.Log(0.937),
		FindBound:  -math.Expm1(-5),
		Large:      large,
		BreakEven:  sort.Search(1<<30, beatsScan), // the least n for which it holds
	}
	for _, c := range []float64{1.5, 2, 3, 5} {
		setting, err := settingFor(large.N, c)
		if err != nil {
			return nil, err
		}
		t.Factors = append(t.Factors, setting)
	}
	return t, nil
}

// beatsScan reports whether hashing a query (dℓ inner products) and scoring its candidates
// (10√n more) takes fewer inner products than a scan.
func beatsScan(points int) bool {
	n := float64(points)
	return points > 1 && 15*math.Log(n)*5*math.Sqrt(n)+10*math.Sqrt(n) < n
}

// settingFor works out part 3(g) for n points and the factor c.
func settingFor(n int, c float64) (factorSetting, error) {
	exponent, err := lsh.Exponent(nearAngle, c)
	if err != nil {
		return factorSetting{}, err
	}
	farBit, err := lsh.CollisionProbability(c*nearAngle, 1)
	if err != nil {
		return factorSetting{}, err
	}
	config, err := lsh.ConfigFor(n, nearAngle, c)
	if err != nil {
		return factorSetting{}, err
	}
	return factorSetting{
		C:          c,
		Exponent:   exponent,
		RealBits:   math.Log(float64(n)) / -math.Log(farBit),
		RealTables: 5 * math.Pow(float64(n), exponent),
		Config:     config,
	}, nil
}

// predict applies the collision law to the handout's settings for n points.
func predict(n int) (prediction, error) {
	config, err := lsh.HandoutConfig(n)
	if err != nil {
		return prediction{}, err
	}
	find, err := lsh.FindProbability(nearAngle, config.Bits, config.Tables)
	if err != nil {
		return prediction{}, err
	}
	far, err := lsh.ExpectedCandidates(n, farAngle, config.Bits, config.Tables)
	if err != nil {
		return prediction{}, err
	}
	claim := 5 * math.Sqrt(float64(n))
	return prediction{N: n, Config: config, Find: find, Far: far, Claim: claim}, nil
}
