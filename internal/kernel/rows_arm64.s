//go:build !purego

#include "textflag.h"

// func axpyNEON(a float64, x, y []float64)
TEXT ·axpyNEON(SB), NOSPLIT, $0-56
	FMOVD a+0(FP), F16
	MOVD  x_base+8(FP), R0
	MOVD  x_len+16(FP), R2
	MOVD  y_base+32(FP), R1
	VDUP  V16.D[0], V16.D2
	SUBS  $8, R2
	BLT   rest

eight:
	VLD1.P 64(R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1   (R1), [V4.D2, V5.D2, V6.D2, V7.D2]
	VFMLA  V0.D2, V16.D2, V4.D2
	VFMLA  V1.D2, V16.D2, V5.D2
	VFMLA  V2.D2, V16.D2, V6.D2
	VFMLA  V3.D2, V16.D2, V7.D2
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R1)
	SUBS   $8, R2
	BGE    eight

rest:
	ADDS $8, R2
	BEQ  done

one:
	FMOVD.P 8(R0), F0
	FMOVD   (R1), F4
	FMADDD  F0, F4, F16, F4
	FMOVD.P F4, 8(R1)
	SUBS    $1, R2
	BNE     one

done:
	RET

// GATHER adds the weight in V24 times the next eight values at R5 to four sums.
// The words are FCVTL and FCVTL2, which widen V20 and V21 into V16 to V19.
#define GATHER(A, B, C, D) \
	VLD1.P 32(R5), [V20.S4, V21.S4]; \
	WORD   $0x0e617a90; \
	WORD   $0x4e617a91; \
	WORD   $0x0e617ab2; \
	WORD   $0x4e617ab3; \
	VFMLA  V16.D2, V24.D2, A.D2; \
	VFMLA  V17.D2, V24.D2, B.D2; \
	VFMLA  V18.D2, V24.D2, C.D2; \
	VFMLA  V19.D2, V24.D2, D.D2

#define ZERO(A, B, C, D) \
	VEOR A.B16, A.B16, A.B16; \
	VEOR B.B16, B.B16, B.B16; \
	VEOR C.B16, C.B16, C.B16; \
	VEOR D.B16, D.B16, D.B16

// func gatherRowsNEON(dst *[32]float64, table []float32, picks, fetch []int32, weights []float64, cols int)
// It holds all 32 sums in registers, and stores zeros past cols.
TEXT ·gatherRowsNEON(SB), NOSPLIT, $0-112
	MOVD dst+0(FP), R0
	MOVD table_base+8(FP), R1
	MOVD picks_base+32(FP), R2
	MOVD fetch_base+56(FP), R8
	MOVD weights_base+80(FP), R3
	MOVD weights_len+88(FP), R4
	MOVD cols+104(FP), R6
	LSL  $2, R6, R7
	ZERO(V0, V1, V2, V3)
	ZERO(V4, V5, V6, V7)
	ZERO(V8, V9, V10, V11)
	ZERO(V12, V13, V14, V15)
	CBZ  R4, store

row:
	MOVW.P  4(R8), R5
	MADD    R7, R1, R5, R5
	PRFM    (R5), PLDL1KEEP
	MOVW.P  4(R2), R5
	MADD    R7, R1, R5, R5
	VLD1R.P 8(R3), [V24.D2]
	GATHER(V0, V1, V2, V3)
	CMP     $16, R6
	BLT     next
	GATHER(V4, V5, V6, V7)
	BEQ     next
	GATHER(V8, V9, V10, V11)
	TBZ     $5, R6, next
	GATHER(V12, V13, V14, V15)

next:
	SUBS $1, R4
	BNE  row

store:
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R0)
	VST1.P [V8.D2, V9.D2, V10.D2, V11.D2], 64(R0)
	VST1   [V12.D2, V13.D2, V14.D2, V15.D2], (R0)
	RET
