//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// func butterfliesNEON(dst, src, signs []float64)
TEXT ·butterfliesNEON(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD src_base+24(FP), R1
	MOVD signs_base+48(FP), R2
	MOVD signs_len+56(FP), R3
	CBZ  R3, done
	ADD  R3<<3, R1, R4

loop:
	VLD1.P 32(R1), [V0.D2, V1.D2]
	VLD1.P 32(R4), [V2.D2, V3.D2]
	VLD1.P 32(R2), [V4.D2, V5.D2]
	FMUL2D(4, 2, 2); FMUL2D(5, 3, 3)
	FADD2D(2, 0, 4); FSUB2D(2, 0, 5)
	FADD2D(3, 1, 6); FSUB2D(3, 1, 7)
	VST2.P [V4.D2, V5.D2], 32(R0)
	VST2.P [V6.D2, V7.D2], 32(R0)
	SUBS   $4, R3
	BGT    loop

done:
	RET

// V29 is the step, V30 the base and V31 the mask of a byte's low half.
#define CONSTANTS \
	VDUP  R8, V29.S4; VDUP R9, V30.S4 \
	VMOVI $15, V31.B16

// KEYS turns the sums in four registers into keys, with scales at R5 and biases at R6.
#define KEY(sum, scale, bias) \
	SCVTF4S(sum, sum); FMUL4S(29, sum, sum); FADD4S(30, sum, sum) \
	FMUL4S(scale, sum, sum); FADD4S(bias, sum, sum)

#define KEYS(a, b, c, d) \
	VLD1.P 64(R5), [V16.S4, V17.S4, V18.S4, V19.S4] \
	VLD1.P 64(R6), [V20.S4, V21.S4, V22.S4, V23.S4] \
	KEY(a, 16, 20); KEY(b, 17, 21); KEY(c, 18, 22); KEY(d, 19, 23)

// SPLIT leaves the low halves of V16-V19 there, and puts the high ones in V20-V23.
#define SPLIT \
	VLD1.P 64(R2), [V16.B16, V17.B16, V18.B16, V19.B16]                \
	VUSHR  $4, V16.B16, V20.B16; VUSHR $4, V17.B16, V21.B16            \
	VUSHR  $4, V18.B16, V22.B16; VUSHR $4, V19.B16, V23.B16            \
	VAND   V31.B16, V16.B16, V16.B16; VAND V31.B16, V17.B16, V17.B16   \
	VAND   V31.B16, V18.B16, V18.B16; VAND V31.B16, V19.B16, V19.B16

// Sixteen rows of a tile against the query's next eight bytes, which are in V24 and V25.
#define NIBBLEDOTS(a, b, c, d) \
	SPLIT                                                              \
	SDOT(24, 16, a); SDOT(24, 17, b); SDOT(24, 18, c); SDOT(24, 19, d) \
	SDOT(25, 20, a); SDOT(25, 21, b); SDOT(25, 22, c); SDOT(25, 23, d)

// RAISE lifts the next 16 maxima at R7 to the keys in four registers.
#define RAISE(a, b, c, d) \
	VLD1   (R7), [V16.S4, V17.S4, V18.S4, V19.S4]                      \
	FMAX4S(a, 16, 16); FMAX4S(b, 17, 17); FMAX4S(c, 18, 18); FMAX4S(d, 19, 19) \
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], 64(R7)

// func nibbleKeysNEON(keys []float32, maxima *[64]float32, tiles, query []byte, step, base float32)
// V0 to V15 hold the sums of a tile's 64 rows.
TEXT ·nibbleKeysNEON(SB), NOSPLIT, $0-88
	MOVD  keys_base+0(FP), R0
	MOVD  keys_len+8(FP), R1
	MOVD  tiles_base+32(FP), R2
	MOVWU step+80(FP), R8
	MOVWU base+84(FP), R9
	CBZ   R1, done
	CONSTANTS

tile:
	ZERO(V0, V1, V2, V3); ZERO(V4, V5, V6, V7)
	ZERO(V8, V9, V10, V11); ZERO(V12, V13, V14, V15)
	MOVD query_base+56(FP), R3
	MOVD query_len+64(FP), R4

columns:
	VLD1R.P 4(R3), [V24.S4]
	VLD1R.P 4(R3), [V25.S4]
	NIBBLEDOTS(0, 1, 2, 3)
	NIBBLEDOTS(4, 5, 6, 7)
	NIBBLEDOTS(8, 9, 10, 11)
	NIBBLEDOTS(12, 13, 14, 15)
	SUBS    $8, R4
	BGT     columns

	MOVD   R2, R5
	ADD    $256, R2, R6
	ADD    $512, R2
	MOVD   maxima+24(FP), R7
	KEYS(0, 1, 2, 3); RAISE(0, 1, 2, 3)
	KEYS(4, 5, 6, 7); RAISE(4, 5, 6, 7)
	KEYS(8, 9, 10, 11); RAISE(8, 9, 10, 11)
	KEYS(12, 13, 14, 15); RAISE(12, 13, 14, 15)
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], 64(R0)
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], 64(R0)
	SUBS   $64, R1
	BGT    tile

done:
	RET

// LOOKUP adds the entries of two tables to the sums of all bytes, as words, and of the odd ones.
#define LOOKUP(x, xTable, y, yTable, all, odd) \
	VTBL  x.B16, [xTable.B16], x.B16 \
	VTBL  y.B16, [yTable.B16], y.B16 \
	VADD  y.B16, x.B16, x.B16        \
	VADD  x.H8, all.H8, all.H8       \
	VUSRA $8, x.H8, odd.H8

// WIDEN takes the odd bytes out of all, and gives the sums of 16 rows 32 bits each.
#define WIDEN(all, odd, a, b, c, d) \
	VSHL   $8, odd.H8, V16.H8                \
	VSUB   V16.H8, all.H8, all.H8            \
	VUXTL  all.H4, a.S4; VUXTL2 all.H8, b.S4 \
	VUXTL  odd.H4, c.S4; VUXTL2 odd.H8, d.S4

// HITS stores a byte with a bit for each of eight keys that reaches the threshold in V28. V12 and
// V13 hold the bits' values.
#define HITS(a, b) \
	FCMGE4S(28, a, 16); FCMGE4S(28, b, 17)                       \
	VAND   V12.B16, V16.B16, V16.B16; VAND V13.B16, V17.B16, V17.B16 \
	VORR   V17.B16, V16.B16, V16.B16                               \
	VADDV  V16.S4, V16                                             \
	VST1.P V16.B[0], 1(R7)

// func bitKeysNEON(keys []float32, hits []uint32, blocks, ahead, tables []byte, step, base,
//     bar float32)
// V8 to V11 hold the 16-bit sums of a block's 32 rows, and then V0 to V7 their keys.
TEXT ·bitKeysNEON(SB), NOSPLIT, $0-132
	MOVD  keys_base+0(FP), R0
	MOVD  hits_base+24(FP), R7
	MOVD  hits_len+32(FP), R1
	MOVD  blocks_base+48(FP), R2
	MOVD  ahead_base+72(FP), R11
	MOVWU step+120(FP), R8
	MOVWU base+124(FP), R9
	MOVWU bar+128(FP), R10
	CBZ   R1, done
	CONSTANTS
	VDUP  R10, V28.S4
	VMOVQ $0x0000000200000001, $0x0000000800000004, V12
	VSHL  $4, V12.S4, V13.S4

block:
	ZERO(V8, V9, V10, V11)
	MOVD tables_base+96(FP), R3
	MOVD tables_len+104(FP), R4

columns:
	PRFM   (R11), PLDL1KEEP
	ADD    $64, R11
	VLD1.P 64(R3), [V24.B16, V25.B16, V26.B16, V27.B16]
	SPLIT
	LOOKUP(V16, V24, V17, V25, V8, V9)
	LOOKUP(V20, V24, V21, V25, V10, V11)
	LOOKUP(V18, V26, V19, V27, V8, V9)
	LOOKUP(V22, V26, V23, V27, V10, V11)
	SUBS   $64, R4
	BGT    columns

	PRFM   (R11), PLDL1KEEP
	PRFM   64(R11), PLDL1KEEP
	PRFM   128(R11), PLDL1KEEP
	PRFM   192(R11), PLDL1KEEP
	ADD    $256, R11
	WIDEN(V8, V9, V0, V1, V2, V3)
	WIDEN(V10, V11, V4, V5, V6, V7)
	MOVD   R2, R5
	ADD    $128, R2, R6
	ADD    $256, R2
	KEYS(0, 1, 2, 3)
	KEYS(4, 5, 6, 7)
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)
	HITS(0, 1); HITS(2, 3); HITS(4, 5); HITS(6, 7)
	SUBS   $1, R1
	BGT    block

done:
	RET
