//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// ROW takes the next two values of a row. It adds them times x, in V16, to the row's dot, and
// times the row's weight to y, in V17.
#define ROW(ptr, weight, dot) \
	VLD1.P 16(ptr), [V18.D2]; \
	VFMLA  V18.D2, V16.D2, dot.D2; \
	VFMLA  V18.D2, weight.D2, V17.D2

// func mulEvenBothWaysNEON(y, x, band []float64, stride int, weights, dots *[4]float64)
TEXT ·mulEvenBothWaysNEON(SB), NOSPLIT, $0-96
	MOVD  y_base+0(FP), R0
	MOVD  x_base+24(FP), R1
	MOVD  x_len+32(FP), R2
	MOVD  band_base+48(FP), R3
	MOVD  stride+72(FP), R7
	MOVD  weights+80(FP), R8
	MOVD  dots+88(FP), R9
	ADD   R7<<3, R3, R4
	ADD   R7<<3, R4, R5
	ADD   R7<<3, R5, R6
	VLD4R (R8), [V4.D2, V5.D2, V6.D2, V7.D2]
	ZERO(V0, V1, V2, V3) // the four rows' dots
	CBZ   R2, fold

pair:
	VLD1.P 16(R1), [V16.D2]
	VLD1   (R0), [V17.D2]
	ROW(R3, V4, V0)
	ROW(R4, V5, V1)
	ROW(R5, V6, V2)
	ROW(R6, V7, V3)
	VST1.P [V17.D2], 16(R0)
	SUBS   $2, R2
	BNE    pair

fold:
	FADDP2D(1, 0, 0)
	FADDP2D(3, 2, 1)
	VST1 [V0.D2, V1.D2], (R9)
	RET
