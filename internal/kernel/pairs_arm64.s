//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// A pass takes two lines. V0-V7 are their sums, V16-V23 their thresholds, V24 is own, and V25 has
// bit i%8 in byte i.

#define REACHED(sum, threshold) SMIN8H(24, threshold, threshold); CMGE8H(threshold, sum, sum)
#define BITS(low, high) VUZP1 high.B16, low.B16, low.B16; VAND V25.B16, low.B16, low.B16

// func markPairsNEON(hits *[8]uint64, sums, thresholds *[512]int16, own int)
TEXT ·markPairsNEON(SB), NOSPLIT, $0-32
	MOVD hits+0(FP), R0
	MOVD sums+8(FP), R1
	MOVD thresholds+16(FP), R2
	MOVD own+24(FP), R3
	VDUP R3, V24.H8
	MOVD $0x8040201008040201, R3
	VDUP R3, V25.D2
	MOVD $8, R3

pass:
	VLD1.P 64(R1), [V0.H8, V1.H8, V2.H8, V3.H8]
	VLD1.P 64(R1), [V4.H8, V5.H8, V6.H8, V7.H8]
	VLD1.P 64(R2), [V16.H8, V17.H8, V18.H8, V19.H8]
	VLD1.P 64(R2), [V20.H8, V21.H8, V22.H8, V23.H8]
	REACHED(0, 16); REACHED(1, 17); REACHED(2, 18); REACHED(3, 19)
	REACHED(4, 20); REACHED(5, 21); REACHED(6, 22); REACHED(7, 23)

	// Narrow the comparisons to bytes. Three pairwise additions then pack eight into one.
	BITS(V0, V1); BITS(V2, V3); BITS(V4, V5); BITS(V6, V7)
	VADDP  V2.B16, V0.B16, V0.B16
	VADDP  V6.B16, V4.B16, V4.B16
	VADDP  V4.B16, V0.B16, V0.B16
	VADDP  V0.B16, V0.B16, V0.B16
	VMOV   V0.D[0], R4
	MOVD.P R4, 8(R0)
	SUBS   $1, R3
	BGT    pass
	RET
