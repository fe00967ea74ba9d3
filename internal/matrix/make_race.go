//go:build race

package matrix

const poison = true
