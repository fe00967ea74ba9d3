//go:build !purego

package kernel

// Every arm64 processor has NEON.
func detect() []level { return []level{portable, neon} }
