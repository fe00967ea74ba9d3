//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// The row is V0 to V3, keep V16 to V19, gain V20 to V23 and the sums V24 to V27. V8 is the row's
// r[col], V9 its r[next] and V10 gain[next], in both lanes.

// UPDATE sets new to keep·old + gain·r[col], and adds the new r[next] times that to the sum.
#define UPDATE(old, keep, gain, new, sum) \
	VEOR  new.B16, new.B16, new.B16; \
	VFMLA old.D2, keep.D2, new.D2; \
	VFMLA V8.D2, gain.D2, new.D2; \
	VFMLA V9.D2, new.D2, sum.D2

// func reflectStripNEON(strip []float64, rows, stride, col, next int, keep, gain, dots *[8]float64)
TEXT ·reflectStripNEON(SB), NOSPLIT, $0-80
	MOVD  strip_base+0(FP), R0
	MOVD  rows+24(FP), R1
	MOVD  stride+32(FP), R2
	MOVD  col+40(FP), R3
	MOVD  next+48(FP), R4
	MOVD  keep+56(FP), R5
	MOVD  gain+64(FP), R6
	LSL   $3, R2
	VLD1  (R5), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1  (R6), [V20.D2, V21.D2, V22.D2, V23.D2]
	ADD   R4<<3, R6
	VLD1R (R6), [V10.D2]
	ADD   R3<<3, R0, R3
	ADD   R4<<3, R0, R4
	ZERO(V24, V25, V26, V27)

row:
	VLD1    (R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1R.P (R3)(R2), [V8.D2]
	VLD1R.P (R4)(R2), [V9.D2]
	VFMLA   V8.D2, V10.D2, V9.D2 // the new r[next], as keep[next] is 1
	UPDATE(V0, V16, V20, V4, V24)
	UPDATE(V1, V17, V21, V5, V25)
	UPDATE(V2, V18, V22, V6, V26)
	UPDATE(V3, V19, V23, V7, V27)
	VST1.P  [V4.D2, V5.D2, V6.D2, V7.D2], (R0)(R2)
	SUBS    $1, R1
	BNE     row
	MOVD    dots+72(FP), R5
	VST1    [V24.D2, V25.D2, V26.D2, V27.D2], (R5)
	RET
