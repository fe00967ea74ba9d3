//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func detect() []level {
	x, levels := &cpu.X86, []level{portable}
	for l, has := range []bool{
		x.HasAVX2 && x.HasFMA && x.HasBMI2 && x.HasPOPCNT,
		x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL,
		x.HasAVX512VNNI && x.HasAVX512VPOPCNTDQ,
	} {
		if !has {
			break
		}
		levels = append(levels, avx2+level(l))
	}
	return levels
}
