//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// Lane sums. V0-V7 are the 16 lanes; x's length is a multiple of 16.

#define PRODUCT(x, y, sum) FMUL2D(y, x, x); FADD2D(x, sum, sum)
#define SQUAREDDIFFERENCE(x, y, sum) FSUB2D(y, x, x); PRODUCT(x, x, sum)
#define MINIMUM(x, y, sum) FMIN2D(y, x, x); FADD2D(x, sum, sum)

// LANESUMS adds the TERM of each pair of values to the sums at R0, 16 pairs a step.
#define LANESUMS(TERM) \
	ADD    $64, R0, R4                              \
	VLD1   (R0), [V0.D2, V1.D2, V2.D2, V3.D2]       \
	VLD1   (R4), [V4.D2, V5.D2, V6.D2, V7.D2]       \
	CBZ    R2, done                                 \
loop:                                               \
	VLD1.P 64(R1), [V8.D2, V9.D2, V10.D2, V11.D2]   \
	VLD1.P 64(R1), [V12.D2, V13.D2, V14.D2, V15.D2] \
	VLD1.P 64(R3), [V16.D2, V17.D2, V18.D2, V19.D2] \
	VLD1.P 64(R3), [V20.D2, V21.D2, V22.D2, V23.D2] \
	TERM(8, 16, 0); TERM(9, 17, 1)                  \
	TERM(10, 18, 2); TERM(11, 19, 3)                \
	TERM(12, 20, 4); TERM(13, 21, 5)                \
	TERM(14, 22, 6); TERM(15, 23, 7)                \
	SUBS   $16, R2                                  \
	BGT    loop                                     \
done:                                               \
	VST1   [V0.D2, V1.D2, V2.D2, V3.D2], (R0)       \
	VST1   [V4.D2, V5.D2, V6.D2, V7.D2], (R4)       \
	RET

// The arguments of all three: (sums *[16]float64, x, y []float64).
#define LANEARGS \
	MOVD sums+0(FP), R0    \
	MOVD x_base+8(FP), R1  \
	MOVD x_len+16(FP), R2  \
	MOVD y_base+32(FP), R3

TEXT ·addProductsNEON(SB), NOSPLIT, $0-56
	LANEARGS
	LANESUMS(PRODUCT)

TEXT ·addSquaredDifferencesNEON(SB), NOSPLIT, $0-56
	LANEARGS
	LANESUMS(SQUAREDDIFFERENCE)

TEXT ·addMinsNEON(SB), NOSPLIT, $0-56
	LANEARGS
	LANESUMS(MINIMUM)

// func axpyNEON(a float64, x, y []float64)
// It takes eight values a step, and then one. Both fuse, so they round alike.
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
