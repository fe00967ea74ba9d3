//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// detect returns the levels that this processor has. Each includes the ones before it, since
// GODEBUG=cpu.avx512f=off leaves the flags of the other AVX-512 extensions set. The generator
// refuses a routine that uses more than its level asks for here.
func detect() []level {
	x := &cpu.X86
	levels := []level{portable}
	if !x.HasAVX2 || !x.HasFMA || !x.HasPOPCNT {
		return levels
	}
	levels = append(levels, avx2)
	if !x.HasAVX512F || !x.HasAVX512DQ || !x.HasAVX512BW || !x.HasAVX512VL {
		return levels
	}
	levels = append(levels, avx512)
	if !x.HasAVX512VNNI {
		return levels
	}
	return append(levels, avx512VNNI)
}
