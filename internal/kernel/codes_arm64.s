//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// A quarter of a tile: V0-V23 are 6 rows by 16 queries, V24-V27 the queries'
// next four bytes, V28 a row's, and V31 a constant.

// SDOT takes signed bytes on both sides. Flipping a row's top bits takes 128 from each of its own.
#define ROWDOTS(a, b, c, d) \
	EOR16B(31, 28, 28) \
	SDOT(24, 28, a); SDOT(25, 28, b); SDOT(26, 28, c); SDOT(27, 28, d)

// The minima are added up by a product with ones.
#define ROWMINS(a, b, c, d) \
	UMIN16B(24, 28, 29); UMIN16B(25, 28, 30); UDOT(31, 29, a); UDOT(31, 30, b) \
	UMIN16B(26, 28, 29); UMIN16B(27, 28, 30); UDOT(31, 29, c); UDOT(31, 30, d)

// TILE loads the quarter's sums, adds ROW for each row and each four columns, and stores them. R11
// is the 128 bytes from one row's sums to the next, and from four columns of queries to the next.
#define TILE(ROW) \
	ADD   R1<<2, R0; MOVD R0, R1; MOVD $128, R11                    \
	ADD   R3, R2, R5; ADD R3, R5, R6; ADD R3, R6, R7                \
	ADD   R3, R7, R8; ADD R3, R8, R9                                \
	VLD1.P (R1)(R11), [V0.S4, V1.S4, V2.S4, V3.S4]                  \
	VLD1.P (R1)(R11), [V4.S4, V5.S4, V6.S4, V7.S4]                  \
	VLD1.P (R1)(R11), [V8.S4, V9.S4, V10.S4, V11.S4]                \
	VLD1.P (R1)(R11), [V12.S4, V13.S4, V14.S4, V15.S4]              \
	VLD1.P (R1)(R11), [V16.S4, V17.S4, V18.S4, V19.S4]              \
	VLD1.P (R1)(R11), [V20.S4, V21.S4, V22.S4, V23.S4]              \
loop:                                                               \
	VLD1.P (R4)(R11), [V24.B16, V25.B16, V26.B16, V27.B16]          \
	VLD1R.P 4(R2), [V28.S4]; ROW(0, 1, 2, 3)                        \
	VLD1R.P 4(R5), [V28.S4]; ROW(4, 5, 6, 7)                        \
	VLD1R.P 4(R6), [V28.S4]; ROW(8, 9, 10, 11)                      \
	VLD1R.P 4(R7), [V28.S4]; ROW(12, 13, 14, 15)                    \
	VLD1R.P 4(R8), [V28.S4]; ROW(16, 17, 18, 19)                    \
	VLD1R.P 4(R9), [V28.S4]; ROW(20, 21, 22, 23)                    \
	SUBS  $4, R3                                                    \
	BGT   loop                                                      \
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], (R0)(R11)                  \
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], (R0)(R11)                  \
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], (R0)(R11)                \
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], (R0)(R11)              \
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], (R0)(R11)              \
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], (R0)(R11)              \
	RET

// The arguments: (sums [][32]int32, lane int, rows []byte, stride int, queries []byte).
#define TILEARGS \
	MOVD sums_base+0(FP), R0     \
	MOVD lane+24(FP), R1         \
	MOVD rows_base+32(FP), R2    \
	MOVD stride+56(FP), R3       \
	MOVD queries_base+64(FP), R4 \
	ADD  R1<<2, R4

// Four rows against one query. V0-V3 are their sums, V24 the query's next 16
// bytes, and V4 what flipping the rows' top bits takes from each sum.

#define FOURDOTS \
	EOR16B(31, 16, 16); EOR16B(31, 17, 17); EOR16B(31, 18, 18); EOR16B(31, 19, 19) \
	SDOT(24, 16, 0); SDOT(24, 17, 1); SDOT(24, 18, 2); SDOT(24, 19, 3); SDOT(24, 31, 4)

#define FOURMINS \
	UMIN16B(24, 16, 16); UMIN16B(24, 17, 17); UMIN16B(24, 18, 18); UMIN16B(24, 19, 19) \
	UDOT(31, 16, 0); UDOT(31, 17, 1); UDOT(31, 18, 2); UDOT(31, 19, 3)

// FOUR applies STEP to each 16 bytes, and then adds up each sum's lanes by pairwise additions.
#define FOUR(STEP) \
	LDP   (R2), (R5, R6); LDP 16(R2), (R7, R8)              \
	ADD   R1, R5; ADD R1, R6; ADD R1, R7; ADD R1, R8        \
	EOR16B(0, 0, 0); EOR16B(1, 1, 1); EOR16B(2, 2, 2)       \
	EOR16B(3, 3, 3); EOR16B(4, 4, 4)                        \
loop:                                                       \
	VLD1.P 16(R3), [V24.B16]                                \
	VLD1.P 16(R5), [V16.B16]; VLD1.P 16(R6), [V17.B16]      \
	VLD1.P 16(R7), [V18.B16]; VLD1.P 16(R8), [V19.B16]      \
	STEP                                                    \
	SUBS  $16, R4                                           \
	BGT   loop                                              \
	VADDP V1.S4, V0.S4, V0.S4; VADDP V3.S4, V2.S4, V2.S4    \
	VADDP V2.S4, V0.S4, V0.S4                               \
	VADDP V4.S4, V4.S4, V4.S4; VADDP V4.S4, V4.S4, V4.S4    \
	VSUB  V4.S4, V0.S4, V0.S4                               \
	VST1  [V0.S4], (R0)                                     \
	RET

// The arguments: (sums *[4]int32, rows []byte, starts *[4]int, query []byte).
#define FOURARGS \
	MOVD sums+0(FP), R0        \
	MOVD rows_base+8(FP), R1   \
	MOVD starts+32(FP), R2     \
	MOVD query_base+40(FP), R3 \
	MOVD query_len+48(FP), R4

TEXT ·addTileDotsNEON(SB), NOSPLIT, $0-88
	TILEARGS
	VMOVI $0x80, V31.B16
	TILE(ROWDOTS)

TEXT ·addTileMinsNEON(SB), NOSPLIT, $0-88
	TILEARGS
	VMOVI $1, V31.B16
	TILE(ROWMINS)

TEXT ·fourDotsNEON(SB), NOSPLIT, $0-64
	FOURARGS
	VMOVI $0x80, V31.B16
	FOUR(FOURDOTS)

TEXT ·fourMinsNEON(SB), NOSPLIT, $0-64
	FOURARGS
	VMOVI $1, V31.B16
	FOUR(FOURMINS)
