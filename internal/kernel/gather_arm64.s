//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// GATHER adds the weight in V24 times the next eight float32 values at R5 to four sums.
#define GATHER(a, b, c, d) \
	VLD1.P 32(R5), [V20.S4, V21.S4]; \
	FCVTL(20, 16); FCVTL2(20, 17);   \
	FCVTL(21, 18); FCVTL2(21, 19);   \
	ADD_SCALED(V24, a, b, c, d)

// func gatherRowsNEON(dst *[32]float64, table []float32, picks, fetch []int32,
//     weights []float64, cols int)
// It holds all 32 sums in registers, and stores zeros past cols.
TEXT ·gatherRowsNEON(SB), NOSPLIT, $0-112
	MOVD dst+0(FP), R0
	MOVD table_base+8(FP), R1
	MOVD picks_base+32(FP), R2
	MOVD fetch_base+56(FP), R8
	MOVD weights_base+80(FP), R3
	MOVD weights_len+88(FP), R4
	MOVD cols+104(FP), R6
	LSL  $2, R6, R7 // the bytes in a row of the table
	WHOLE_ROW(ZERO)
	CBZ  R4, store

row:
	MOVW.P  4(R8), R5
	MADD    R7, R1, R5, R5
	PRFM    (R5), PLDL1KEEP
	MOVW.P  4(R2), R5
	MADD    R7, R1, R5, R5
	VLD1R.P 8(R3), [V24.D2]
	ROW_OF(R6, GATHER, next)

next:
	SUBS $1, R4
	BNE  row

store:
	STORE_ROW(R0)
	RET
