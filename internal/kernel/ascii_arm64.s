//go:build !purego

#include "textflag.h"

// func translateVectorsNEON(dst []byte, text string, table *[128]byte) int
// A lookup in four registers gives zero for an index past 63. Flipping bit 6 turns the upper
// half of the table into the lower, so exactly one of two lookups answers.
TEXT ·translateVectorsNEON(SB), NOSPLIT, $0-56
	MOVD   dst_base+0(FP), R0
	MOVD   text_base+24(FP), R1
	MOVD   text_len+32(FP), R2
	MOVD   table+40(FP), R3
	VLD1.P 64(R3), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1   (R3), [V4.B16, V5.B16, V6.B16, V7.B16]
	VMOVI  $64, V16.B16
	AND    $~15, R2
	MOVD   $0, R4

loop:
	CMP    R2, R4
	BEQ    done
	LDP    (R1), (R5, R6)
	ORR    R5, R6
	TST    $0x8080808080808080, R6
	BNE    done
	VLD1.P 16(R1), [V17.B16]
	VEOR   V16.B16, V17.B16, V18.B16
	VTBL   V17.B16, [V0.B16, V1.B16, V2.B16, V3.B16], V19.B16
	VTBL   V18.B16, [V4.B16, V5.B16, V6.B16, V7.B16], V20.B16
	VORR   V19.B16, V20.B16, V19.B16
	VST1.P [V19.B16], 16(R0)
	ADD    $16, R4
	B      loop

done:
	MOVD R4, ret+48(FP)
	RET
