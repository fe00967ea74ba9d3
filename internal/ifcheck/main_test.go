package main

import (
	"go/parser"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyUnrelatedWorkIsListed(t *testing.T) {
	for header, want := range map[string]int{
		"if err := f(); err != nil":     0,
		"if n, err = f(); err != nil":   0,
		"switch n := f(); n":            0,
		"if n := f(); ready":            1,
		"if a, b = 1, 2; b > 0":         1,
		"if i++; i == n":                1,
		"if clear(x); ready":            1,
		"if s.crc = f(); s.crc != want": 1,
		"switch total += n; kind":       1,
	} {
		code, err := parser.ParseExpr("func() { " + header + " {} }")
		require.NoError(t, err)
		require.Len(t, unrelatedWork(code), want, header)
	}
}
