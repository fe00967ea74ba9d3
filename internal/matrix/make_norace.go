//go:build !race

package matrix

const poison = false
