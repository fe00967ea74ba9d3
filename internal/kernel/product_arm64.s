//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// A tile is up to 6 × 8: row i's sums are V(8+4i) to V(11+4i), and b's row is V0
// to V3.

// STEP adds the next entry of a row of a, which it broadcasts into left, times b's row to that
// row's sums. R5 is the step along a row of a, and R6 the stride of b.
#define STEP(row, left, a, b, c, d) \
	VLD1R.P (row)(R5), [left.D2]; \
	VFMLA   V0.D2, left.D2, a.D2; \
	VFMLA   V1.D2, left.D2, b.D2; \
	VFMLA   V2.D2, left.D2, c.D2; \
	VFMLA   V3.D2, left.D2, d.D2

#define LOADB VLD1.P (R2)(R6), [V0.D2, V1.D2, V2.D2, V3.D2]

// func productTileNEON(c, a, b, fetch []float64, rows, cols, depth, cStride, aRow, aStep,
//     bStride, fetchStep int, sign float64, add bool)
TEXT ·productTileNEON(SB), NOSPLIT, $400-169
	MOVD a_base+24(FP), R8
	MOVD b_base+48(FP), R2
	MOVD rows+96(FP), R3
	MOVD depth+112(FP), R7
	MOVD aRow+128(FP), R4
	MOVD aStep+136(FP), R5
	MOVD bStride+144(FP), R6
	LSL  $3, R4
	LSL  $3, R5
	LSL  $3, R6
	ZERO(V8, V9, V10, V11)
	CMP  $4, R3
	BLT  one
	ADD  R4, R8, R9
	ADD  R4, R9, R10
	ADD  R4, R10, R11
	ADD  R4, R11, R12
	ADD  R4, R12, R13
	ZERO(V12, V13, V14, V15)
	ZERO(V16, V17, V18, V19)
	ZERO(V20, V21, V22, V23)
	BEQ  four // on the flags of the CMP above
	ZERO(V24, V25, V26, V27)
	ZERO(V28, V29, V30, V31)

six:
	LOADB
	STEP(R8, V4, V8, V9, V10, V11)
	STEP(R9, V5, V12, V13, V14, V15)
	STEP(R10, V6, V16, V17, V18, V19)
	STEP(R11, V7, V20, V21, V22, V23)
	STEP(R12, V4, V24, V25, V26, V27)
	STEP(R13, V5, V28, V29, V30, V31)
	SUBS $1, R7
	BNE  six
	B    spill

four:
	LOADB
	STEP(R8, V4, V8, V9, V10, V11)
	STEP(R9, V5, V12, V13, V14, V15)
	STEP(R10, V6, V16, V17, V18, V19)
	STEP(R11, V7, V20, V21, V22, V23)
	SUBS $1, R7
	BNE  four
	B    spill

one:
	LOADB
	STEP(R8, V4, V8, V9, V10, V11)
	SUBS $1, R7
	BNE  one

	// The sums go to the stack, so that one loop writes every shape.
spill:
	MOVD   $sums-384(SP), R1
	MOVD   R1, R2
	VST1.P [V8.D2, V9.D2, V10.D2, V11.D2], 64(R2)
	VST1.P [V12.D2, V13.D2, V14.D2, V15.D2], 64(R2)
	VST1.P [V16.D2, V17.D2, V18.D2, V19.D2], 64(R2)
	VST1.P [V20.D2, V21.D2, V22.D2, V23.D2], 64(R2)
	VST1.P [V24.D2, V25.D2, V26.D2, V27.D2], 64(R2)
	VST1   [V28.D2, V29.D2, V30.D2, V31.D2], (R2)
	MOVD   c_base+0(FP), R0
	MOVD   cols+104(FP), R4
	MOVD   cStride+120(FP), R5
	FMOVD  sign+160(FP), F8
	VDUP   V8.D[0], V8.D2
	MOVBU  add+168(FP), R6
	CMP    $8, R4
	BLT    ragged

	// R1 walks the sums, R0 the rows of c, and R6 says whether to add to them. A row of all eight
	// columns goes in vectors, and a shorter one entry by entry.
whole:
	VLD1.P 64(R1), [V4.D2, V5.D2, V6.D2, V7.D2]
	ZERO(V0, V1, V2, V3)
	CBZ    R6, combine
	VLD1   (R0), [V0.D2, V1.D2, V2.D2, V3.D2]

combine:
	VFMLA V4.D2, V8.D2, V0.D2
	VFMLA V5.D2, V8.D2, V1.D2
	VFMLA V6.D2, V8.D2, V2.D2
	VFMLA V7.D2, V8.D2, V3.D2
	VST1  [V0.D2, V1.D2, V2.D2, V3.D2], (R0)
	ADD   R5<<3, R0
	SUBS  $1, R3
	BNE   whole
	RET

ragged:
	MOVD ZR, R7

entry:
	FMOVD (R1)(R7<<3), F4
	FMOVD ZR, F0
	CBZ   R6, store
	FMOVD (R0)(R7<<3), F0

store:
	FMADDD F4, F0, F8, F0
	FMOVD  F0, (R0)(R7<<3)
	ADD    $1, R7
	CMP    R4, R7
	BLT    entry
	ADD    $64, R1
	ADD    R5<<3, R0
	SUBS   $1, R3
	BNE    ragged
	RET
