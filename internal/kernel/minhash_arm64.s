//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// LOWER multiplies the item in V16 by the factors in V(8+k), and lowers the minima in Vk.
#define LOWER(k) MUL4S(16, 8+k, 24+k); UMIN4S(24+k, k, k)

// func minProductsNEON(least *[32]uint32, factors *[32]uint32, items []uint32)
TEXT ·minProductsNEON(SB), NOSPLIT, $0-40
	MOVD least+0(FP), R0
	MOVD factors+8(FP), R1
	MOVD items_base+16(FP), R2
	MOVD items_len+24(FP), R3
	CBZ  R3, done

	ADD    $64, R0, R4
	VLD1   (R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1   (R4), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1.P 64(R1), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1   (R1), [V12.S4, V13.S4, V14.S4, V15.S4]

loop:
	VLD1R.P 4(R2), [V16.S4]
	LOWER(0)
	LOWER(1)
	LOWER(2)
	LOWER(3)
	LOWER(4)
	LOWER(5)
	LOWER(6)
	LOWER(7)
	SUB     $1, R3
	CBNZ    R3, loop

	VST1 [V0.S4, V1.S4, V2.S4, V3.S4], (R0)
	VST1 [V4.S4, V5.S4, V6.S4, V7.S4], (R4)

done:
	RET
