//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// ADD_EIGHT adds the weight in V24 times the next eight values at R10 to four sums.
#define ADD_EIGHT(a, b, c, d) \
	VLD1.P 64(R10), [V16.D2, V17.D2, V18.D2, V19.D2]; \
	ADD_SCALED(V24, a, b, c, d)

#define STORE_EIGHT(a, b, c, d) VST1.P [a.D2, b.D2, c.D2, d.D2], 64(R10)

// func sparseRowsNEON(dst, table []float64, ptr []int, ind []int32, val []float64, dstStride,
//     tableStride, cols int)
// It holds a row's sums in V0 to V15. R9 is where the row starts, and R11 counts its entries.
TEXT ·sparseRowsNEON(SB), NOSPLIT, $0-144
	MOVD   dst_base+0(FP), R0
	MOVD   table_base+24(FP), R1
	MOVD   ptr_base+48(FP), R2
	MOVD   ptr_len+56(FP), R3
	MOVD   ind_base+72(FP), R4
	MOVD   val_base+96(FP), R5
	MOVD   dstStride+120(FP), R6
	MOVD   tableStride+128(FP), R7
	MOVD   cols+136(FP), R8
	LSL    $3, R7
	MOVD.P 8(R2), R9
	ADD    R9<<2, R4
	ADD    R9<<3, R5
	SUB    $1, R3

row:
	WHOLE_ROW(ZERO)
	MOVD.P 8(R2), R12
	SUB    R9, R12, R11
	MOVD   R12, R9
	CBZ    R11, store

entry:
	MOVW    128(R4), R10 // SparseAhead entries on
	MADD    R7, R1, R10, R10
	PRFM    (R10), PLDL1KEEP
	MOVW.P  4(R4), R10
	MADD    R7, R1, R10, R10
	VLD1R.P 8(R5), [V24.D2]
	ROW_OF(R8, ADD_EIGHT, next)

next:
	SUBS $1, R11
	BNE  entry

store:
	MOVD R0, R10
	ROW_OF(R8, STORE_EIGHT, stored)

stored:
	ADD  R6<<3, R0
	SUBS $1, R3
	BNE  row
	RET
