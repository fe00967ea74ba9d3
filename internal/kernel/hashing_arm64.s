//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// PAIR adds the products of a row's two values with the planes in V24 to V27 to
// eight registers from d on, a plane's two products side by side.
#define PAIR(row, d) \
	SMLAL(24, row, d); SMLAL2(24, row, d+1); \
	SMLAL(25, row, d+2); SMLAL2(25, row, d+3); \
	SMLAL(26, row, d+4); SMLAL2(26, row, d+5); \
	SMLAL(27, row, d+6); SMLAL2(27, row, d+7)

// SIGNS stores the signs of the eight sums in four registers as the byte at to.
// The product with R12 gathers the low bits of eight bytes.
#define SIGNS(a, b, c, d, to) \
	VADDP b.S4, a.S4, V24.S4; \
	VADDP d.S4, c.S4, V25.S4; \
	VUZP2 V25.H8, V24.H8, V24.H8; \
	VUZP2 V24.B16, V24.B16, V24.B16; \
	VUSHR $7, V24.B16, V24.B16; \
	VMOV  V24.D[0], R13; \
	MUL   R12, R13; \
	LSR   $56, R13; \
	MOVB  R13, to(R0)

// func signTileNEON(out *[6]uint64, rows []int16, stride int, planes []int16)
TEXT ·signTileNEON(SB), NOSPLIT, $0-64
	MOVD out+0(FP), R0
	MOVD rows_base+8(FP), R7
	MOVD stride+32(FP), R8
	MOVD planes_base+40(FP), R9
	LSL  $1, R8, R6
	MOVD $2, R10
	JMP  signThrees<>(SB)

// func signRowNEON(out *[6]uint64, rows []int16, stride int, planes []int16)
// The one row stands in for three.
TEXT ·signRowNEON(SB), NOSPLIT, $0-64
	MOVD out+0(FP), R0
	MOVD rows_base+8(FP), R7
	MOVD stride+32(FP), R8
	MOVD planes_base+40(FP), R9
	MOVD $0, R6
	MOVD $1, R10
	JMP  signThrees<>(SB)

// signThrees takes R10 groups of three rows, R6 bytes apart, 16 planes at a time.
TEXT signThrees<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD $0x0102040810204080, R12

three:
	MOVD $0, R11

sixteen:
	MOVD R7, R1
	ADD  R6, R1, R2
	ADD  R6, R2, R3
	ADD  R11, R9, R4
	MOVD R8, R5
	ZERO(V0, V1, V2, V3)
	ZERO(V4, V5, V6, V7)
	ZERO(V8, V9, V10, V11)
	ZERO(V12, V13, V14, V15)
	ZERO(V16, V17, V18, V19)
	ZERO(V20, V21, V22, V23)

pair:
	VLD1    (R4), [V24.H8, V25.H8, V26.H8, V27.H8]
	VLD1R.P 4(R1), [V28.S4]
	VLD1R.P 4(R2), [V29.S4]
	VLD1R.P 4(R3), [V30.S4]
	ADD     $256, R4
	PAIR(28, 0)
	PAIR(29, 8)
	PAIR(30, 16)
	SUBS    $2, R5
	BNE     pair

	SIGNS(V0, V1, V2, V3, 0)
	SIGNS(V4, V5, V6, V7, 1)
	SIGNS(V8, V9, V10, V11, 8)
	SIGNS(V12, V13, V14, V15, 9)
	SIGNS(V16, V17, V18, V19, 16)
	SIGNS(V20, V21, V22, V23, 17)
	ADD  $2, R0
	ADD  $64, R11
	CMP  $256, R11
	BNE  sixteen
	ADD  $16, R0
	MOVD R3, R7
	SUBS $1, R10
	BNE  three
	RET

// FULL leaves the low bit of sum + x + y in sum, and the carry in x.
#define FULL(sum, x, y) \
	VEOR x.B16, sum.B16, sum.B16; \
	VBIT sum.B16, y.B16, x.B16; \
	VEOR y.B16, sum.B16, sum.B16

// HALF adds the carry in from to a digit, and leaves the next carry in to.
#define HALF(digit, from, to) \
	VAND from.B16, digit.B16, to.B16; \
	VEOR from.B16, digit.B16, digit.B16

// PICK loads the next picked slice. R8 walks the picks, which are offsets from R7.
#define PICK(v) \
	MOVWU.P 4(R8), R10; \
	ADD     R7, R10; \
	VLD1    (R10), [v.B16]

// FOUR adds four picked slices, and leaves the carry into V3 in x.
#define FOUR(x) \
	PICK(V16); PICK(x); PICK(V17); PICK(V18); \
	FULL(V16, x, V17); \
	FULL(V1, V16, V18); \
	FULL(V2, x, V16)

// DIGIT loads the counters' next digit.
#define DIGIT(v) \
	VLD1 (R10), [v.B16]; \
	ADD  $64, R10

// COMPARE stores a digit, and adds the complement's digit to it for the sake of the carry in V16.
#define COMPARE(digit) \
	VST1    [digit.B16], (R13); \
	ADD     $64, R13; \
	VLD1R.P 8(R10), [V17.D2]; \
	FULL(digit, V16, V17)

// func scanSlicesNEON(hits, tiles []uint64, stride int, picks []int32, complement *[11]uint64,
//     counts []uint64)
// V0 to V10 hold the digits of the counters of 128 rows.
TEXT ·scanSlicesNEON(SB), NOSPLIT, $0-112
	MOVD hits_base+0(FP), R0
	MOVD hits_len+8(FP), R1
	MOVD tiles_base+24(FP), R2
	MOVD stride+48(FP), R3
	MOVD picks_base+56(FP), R4
	MOVD picks_len+64(FP), R5
	MOVD complement+80(FP), R6
	MOVD counts_base+88(FP), R12
	LSR  $3, R1
	CBZ  R1, done

tile:
	MOVD R2, R7
	ADD  $64, R2, R11

quarter:
	MOVD R7, R10
	DIGIT(V0); DIGIT(V1); DIGIT(V2); DIGIT(V3); DIGIT(V4); DIGIT(V5)
	DIGIT(V6); DIGIT(V7); DIGIT(V8); DIGIT(V9); DIGIT(V10)
	MOVD R4, R8
	LSR  $4, R5, R9
	CBZ  R9, compare

sixteen:
	FOUR(V20)
	FOUR(V21)
	FULL(V3, V20, V21)
	FOUR(V22)
	FOUR(V23)
	FULL(V3, V22, V23)
	FULL(V4, V20, V22)
	HALF(V5, V20, V21)
	HALF(V6, V21, V20)
	HALF(V7, V20, V21)
	HALF(V8, V21, V20)
	HALF(V9, V20, V21)
	VEOR V21.B16, V10.B16, V10.B16
	SUBS $1, R9
	BNE  sixteen

compare:
	MOVD   R6, R10
	MOVD   R12, R13
	ADD    $16, R12
	VEOR   V16.B16, V16.B16, V16.B16
	COMPARE(V0); COMPARE(V1); COMPARE(V2); COMPARE(V3); COMPARE(V4); COMPARE(V5)
	COMPARE(V6); COMPARE(V7); COMPARE(V8); COMPARE(V9); COMPARE(V10)
	VST1.P [V16.B16], 16(R0)
	ADD    $16, R7
	CMP    R11, R7
	BNE    quarter
	ADD    R3, R2
	ADD    $640, R12 // the rest of the tile's 11 slices of counts
	SUBS   $1, R1
	BNE    tile

done:
	RET
