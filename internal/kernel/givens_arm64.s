//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// TURN rotates the carried x, and the next y at R6, by the cosine in V24 and the sine in
// V25. It stores the finished values at R5, and leaves c·y − s·x in x.
#define TURN(X) \
	VLD1.P 16(R6), [V16.D2]; \
	FMUL2D(25, 16, 17); \
	VFMLA  X.D2, V24.D2, V17.D2; \
	VST1.P [V17.D2], 16(R5); \
	FMUL2D(24, 16, 18); \
	VFMLS  X.D2, V25.D2, V18.D2; \
	VMOV   V18.B16, X.B16

#define TURN_FOUR(A, B, C, D) TURN(A); TURN(B); TURN(C); TURN(D)

// func givensNEON(strip, cos, sin []float64, stride int)
// It carries the upper row of each rotation, which R0 points to, in V0 to V15.
TEXT ·givensNEON(SB), NOSPLIT, $0-80
	MOVD   strip_base+0(FP), R0
	MOVD   cos_base+24(FP), R1
	MOVD   cos_len+32(FP), R2
	MOVD   sin_base+48(FP), R3
	MOVD   stride+72(FP), R4
	MOVD   R0, R5
	LOAD_ROW(R5)
	CBZ    R2, store

rotation:
	MOVD    R0, R5
	ADD     R4<<3, R0
	MOVD    R0, R6
	VLD1R.P 8(R1), [V24.D2]
	VLD1R.P 8(R3), [V25.D2]
	WHOLE_ROW(TURN_FOUR)
	SUBS    $1, R2
	BNE     rotation

store:
	STORE_ROW(R0)
	RET
