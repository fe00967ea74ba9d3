//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// ROW adds lane e of V0, times the 16 values in registers x and y, to four registers from d on.
#define ROW(e, x, y, d) \
	SMLAL_LANE(e, 0, x, d); \
	SMLAL2_LANE(e, 0, x, d+1); \
	SMLAL_LANE(e, 0, y, d+2); \
	SMLAL2_LANE(e, 0, y, d+3)

// func shortSumsNEON(sums *[4][16]int32, a, b []uint32, lines int)
// The sums are in V16 to V31. Loading a line of b parts its upper row, in V2 and V4, from its
// lower one.
TEXT ·shortSumsNEON(SB), NOSPLIT, $0-64
	MOVD sums+0(FP), R0
	MOVD a_base+8(FP), R1
	MOVD b_base+32(FP), R2
	MOVD lines+56(FP), R3
	ZERO(V16, V17, V18, V19)
	ZERO(V20, V21, V22, V23)
	ZERO(V24, V25, V26, V27)
	ZERO(V28, V29, V30, V31)

line:
	VLD1   (R1), [V0.H8]
	ADD    $64, R1
	VLD2.P 32(R2), [V2.H8, V3.H8]
	VLD2.P 32(R2), [V4.H8, V5.H8]
	ROW(0, 2, 4, 16)
	ROW(2, 2, 4, 20)
	ROW(4, 2, 4, 24)
	ROW(6, 2, 4, 28)
	ROW(1, 3, 5, 16)
	ROW(3, 3, 5, 20)
	ROW(5, 3, 5, 24)
	ROW(7, 3, 5, 28)
	SUBS   $1, R3
	BNE    line

	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R0)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], 64(R0)
	VST1.P [V24.S4, V25.S4, V26.S4, V27.S4], 64(R0)
	VST1   [V28.S4, V29.S4, V30.S4, V31.S4], (R0)
	RET
