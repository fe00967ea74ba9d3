//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// A plane goes in four passes of 16 bytes. V0-V7 are the sums for each bit of those bytes, V8-V15
// the bits themselves, V16 the bytes, V17 the weight, V20 the limit, and V21 has bit i%8 in byte i.

// WEIGH adds the weight to the sums whose bytes lack the bit.
#define WEIGH(sum, bit) CMTST16B(bit, 16, 18); BIC16B(18, 17, 18); UQADD16B(18, sum, sum)
#define LOAD(sum) VLD1 (R7), [sum.B16]; ADD $64, R7
#define BIT(value, bit) VMOVI $value, bit.B16

// Three pairwise additions pack the 16 comparisons of each of the eight sums into two bytes.
#define WITHIN(sum) CMHS16B(sum, 20, sum); AND16B(21, sum, sum)
#define STORE(line) VMOV V0.H[line], R9; MOVH R9, (8*line)(R0)

// func weighAbsentNEON(hits *[8]uint64, tile, ahead []byte, terms []uint64, starts *[512]uint8,
//     limit int)
TEXT ·weighAbsentNEON(SB), NOSPLIT, $0-96
	MOVD hits+0(FP), R0
	MOVD tile_base+8(FP), R1
	MOVD ahead_base+32(FP), R2
	MOVD starts+80(FP), R3
	MOVD limit+88(FP), R4
	VDUP R4, V20.B16
	MOVD $0x8040201008040201, R4
	VDUP R4, V21.D2
	BIT(1, V8); BIT(2, V9); BIT(4, V10); BIT(8, V11)
	BIT(16, V12); BIT(32, V13); BIT(64, V14); BIT(128, V15)
	MOVD $4, R4

pass:
	MOVD R3, R7
	LOAD(V0); LOAD(V1); LOAD(V2); LOAD(V3); LOAD(V4); LOAD(V5); LOAD(V6); LOAD(V7)
	MOVD terms_base+56(FP), R5
	MOVD terms_len+64(FP), R6
	CBZ  R6, compare

term:
	MOVWU.P 4(R5), R8
	VLD1R.P 4(R5), [V17.S4]
	ADD     R1, R8, R9
	VLD1    (R9), [V16.B16]
	ADD     R2, R8, R9
	PRFM    (R9), PLDL1KEEP
	WEIGH(0, 8); WEIGH(1, 9); WEIGH(2, 10); WEIGH(3, 11)
	WEIGH(4, 12); WEIGH(5, 13); WEIGH(6, 14); WEIGH(7, 15)
	SUBS    $1, R6
	BGT     term

compare:
	WITHIN(0); WITHIN(1); WITHIN(2); WITHIN(3); WITHIN(4); WITHIN(5); WITHIN(6); WITHIN(7)
	ADDP16B(1, 0, 0); ADDP16B(3, 2, 2); ADDP16B(5, 4, 4); ADDP16B(7, 6, 6)
	ADDP16B(2, 0, 0); ADDP16B(6, 4, 4)
	ADDP16B(4, 0, 0)
	STORE(0); STORE(1); STORE(2); STORE(3); STORE(4); STORE(5); STORE(6); STORE(7)
	ADD  $2, R0
	ADD  $16, R1
	ADD  $16, R3
	SUBS $1, R4
	BGT  pass
	RET
