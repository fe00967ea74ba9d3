//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// A tile goes in four passes. V0-V15 are four lines of sums, V16-V19 a line of
// a column, V20 its weight, and V24-V27 each lane's greatest sum.

// LINE combines the column's next line, at R9, with the weight, and adds it to a line of sums.
#define LINE(COMBINE, ADD16, a, b, c, d) \
	VLD1.P 64(R9), [V16.H8, V17.H8, V18.H8, V19.H8]                                  \
	COMBINE(20, 16, 16); COMBINE(20, 17, 17); COMBINE(20, 18, 18); COMBINE(20, 19, 19) \
	ADD16(16, a, a); ADD16(17, b, b); ADD16(18, c, c); ADD16(19, d, d)

#define BEST(a, b, c, d) SMAX8H(a, 24, 24); SMAX8H(b, 25, 25); SMAX8H(c, 26, 26); SMAX8H(d, 27, 27)

// TERMS adds every term to four lines in each pass. The greatest sums start at −32768.
#define TERMS(COMBINE, ADD16) \
	MOVD   $0x8000, R5; VDUP R5, V24.H8; VDUP R5, V25.H8; VDUP R5, V26.H8; VDUP R5, V27.H8 \
	MOVD   $4, R5                                          \
pass:                                                      \
	MOVD   R0, R6; MOVD R2, R7; MOVD R3, R8                \
	VLD1.P 64(R6), [V0.H8, V1.H8, V2.H8, V3.H8]            \
	VLD1.P 64(R6), [V4.H8, V5.H8, V6.H8, V7.H8]            \
	VLD1.P 64(R6), [V8.H8, V9.H8, V10.H8, V11.H8]          \
	VLD1.P 64(R6), [V12.H8, V13.H8, V14.H8, V15.H8]        \
	CBZ    R8, store                                       \
term:                                                      \
	MOVWU.P 4(R7), R9; ADD R1, R9                          \
	VLD1R.P 4(R7), [V20.S4]                                \
	LINE(COMBINE, ADD16, 0, 1, 2, 3)                       \
	LINE(COMBINE, ADD16, 4, 5, 6, 7)                       \
	LINE(COMBINE, ADD16, 8, 9, 10, 11)                     \
	LINE(COMBINE, ADD16, 12, 13, 14, 15)                   \
	SUBS   $1, R8                                          \
	BGT    term                                            \
store:                                                     \
	VST1.P [V0.H8, V1.H8, V2.H8, V3.H8], 64(R0)            \
	VST1.P [V4.H8, V5.H8, V6.H8, V7.H8], 64(R0)            \
	VST1.P [V8.H8, V9.H8, V10.H8, V11.H8], 64(R0)          \
	VST1.P [V12.H8, V13.H8, V14.H8, V15.H8], 64(R0)        \
	BEST(0, 1, 2, 3); BEST(4, 5, 6, 7)                     \
	BEST(8, 9, 10, 11); BEST(12, 13, 14, 15)               \
	ADD    $256, R1                                        \
	SUBS   $1, R5                                          \
	BGT    pass                                            \
	VST1   [V24.H8, V25.H8, V26.H8, V27.H8], (R4)          \
	RET

// The arguments: (sums *[512]int16, tile []int16, terms []uint64, best *[32]int16).
#define TERMARGS \
	MOVD sums+0(FP), R0        \
	MOVD tile_base+8(FP), R1   \
	MOVD terms_base+32(FP), R2 \
	MOVD terms_len+40(FP), R3  \
	MOVD best+56(FP), R4

TEXT ·addTermProductsNEON(SB), NOSPLIT, $0-64
	TERMARGS
	TERMS(SQRDMULH8H, ADD8H)

TEXT ·addTermMinsNEON(SB), NOSPLIT, $0-64
	TERMARGS
	TERMS(SMIN8H, SQADD8H)

// func prefetchNEON(s []byte)
TEXT ·prefetchNEON(SB), NOSPLIT, $0-24
	MOVD s_base+0(FP), R0
	MOVD s_len+8(FP), R1
	CBZ  R1, done
	ADD  R0, R1, R1
	AND  $~63, R0, R0 // from the start of the first cache line

line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  line

done:
	RET
