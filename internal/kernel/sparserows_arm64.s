//go:build !purego

#include "textflag.h"

#define ZERO(A, B, C, D) \
	VEOR A.B16, A.B16, A.B16; \
	VEOR B.B16, B.B16, B.B16; \
	VEOR C.B16, C.B16, C.B16; \
	VEOR D.B16, D.B16, D.B16

// ADD_EIGHT adds the weight in V24 times the next eight values at R10 to four sums.
#define ADD_EIGHT(A, B, C, D) \
	VLD1.P 64(R10), [V16.D2, V17.D2, V18.D2, V19.D2]; \
	VFMLA  V16.D2, V24.D2, A.D2; \
	VFMLA  V17.D2, V24.D2, B.D2; \
	VFMLA  V18.D2, V24.D2, C.D2; \
	VFMLA  V19.D2, V24.D2, D.D2

// func sparseRowsNEON(dst, table []float64, ptr []int, ind []int32, val []float64, dstStride, tableStride, cols int)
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
	ZERO(V0, V1, V2, V3)
	ZERO(V4, V5, V6, V7)
	ZERO(V8, V9, V10, V11)
	ZERO(V12, V13, V14, V15)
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
	ADD_EIGHT(V0, V1, V2, V3)
	CMP     $16, R8
	BLT     next
	ADD_EIGHT(V4, V5, V6, V7)
	BEQ     next
	ADD_EIGHT(V8, V9, V10, V11)
	TBZ     $5, R8, next
	ADD_EIGHT(V12, V13, V14, V15)

next:
	SUBS $1, R11
	BNE  entry

store:
	MOVD   R0, R10
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R10)
	CMP    $16, R8
	BLT    stored
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R10)
	BEQ    stored
	VST1.P [V8.D2, V9.D2, V10.D2, V11.D2], 64(R10)
	TBZ    $5, R8, stored
	VST1   [V12.D2, V13.D2, V14.D2, V15.D2], (R10)

stored:
	ADD  R6<<3, R0
	SUBS $1, R3
	BNE  row
	RET
