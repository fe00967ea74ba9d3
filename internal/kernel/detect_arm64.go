//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func detect() []level {
	if cpu.ARM64.HasASIMDDP {
		return []level{portable, neon, neonDot}
	}
	return []level{portable, neon} // which every arm64 processor has
}
