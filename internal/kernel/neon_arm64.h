// Instructions that Go's assembler lacks, or takes only with named registers. These take register
// numbers, with which a macro can count: d = n op m. A suffix gives the lanes: 2D is two of 64
// bits, 4S four of 32, 8H eight of 16 and 16B sixteen bytes. A true comparison fills its lane.
#define OP(code, m, n, d) WORD $((code) | (m)<<16 | (n)<<5 | (d))

// On float64.
#define FADD2D(m, n, d) OP(0x4E60D400, m, n, d)
#define FSUB2D(m, n, d) OP(0x4EE0D400, m, n, d)
#define FMUL2D(m, n, d) OP(0x6E60DC00, m, n, d)
#define FMIN2D(m, n, d) OP(0x4EE0F400, m, n, d)
#define FADDP2D(m, n, d) OP(0x6E60D400, m, n, d) // the sum of n's lanes, and that of m's
#define FCVTL(n, d) OP(0x0E617800, 0, n, d)      // from the low two float32 lanes
#define FCVTL2(n, d) OP(0x4E617800, 0, n, d)     // from the high two

// On float32.
#define FADD4S(m, n, d) OP(0x4E20D400, m, n, d)
#define FMUL4S(m, n, d) OP(0x6E20DC00, m, n, d)
#define FMAX4S(m, n, d) OP(0x4E20F400, m, n, d)
#define FCMGE4S(m, n, d) OP(0x6E20E400, m, n, d) // n ≥ m
#define SCVTF4S(n, d) OP(0x4E21D800, 0, n, d)    // from signed integers

// On 32-bit integers.
#define MUL4S(m, n, d) OP(0x4EA09C00, m, n, d)
#define UMIN4S(m, n, d) OP(0x6EA06C00, m, n, d)

// On signed 16-bit integers.
#define ADD8H(m, n, d) OP(0x4E608400, m, n, d)
#define SQADD8H(m, n, d) OP(0x4E600C00, m, n, d)    // saturating
#define SQRDMULH8H(m, n, d) OP(0x6E60B400, m, n, d) // n·m/2¹⁵, rounded
#define SMIN8H(m, n, d) OP(0x4E606C00, m, n, d)
#define SMAX8H(m, n, d) OP(0x4E606400, m, n, d)
#define CMGE8H(m, n, d) OP(0x4E603C00, m, n, d)     // n ≥ m

// These add the products of the low four 16-bit lanes, or of the high four, to d's 32-bit lanes.
#define SMLAL(m, n, d) OP(0x0E608000, m, n, d)
#define SMLAL2(m, n, d) OP(0x4E608000, m, n, d)

// The same, with lane e of m as every product's factor. m is below 16.
#define LANE(e) ((((e)>>2)<<11) | (((e)&3)<<20))
#define SMLAL_LANE(e, m, n, d) OP(0x0F402000 | LANE(e), m, n, d)
#define SMLAL2_LANE(e, m, n, d) OP(0x4F402000 | LANE(e), m, n, d)

// On bytes.
#define AND16B(m, n, d) OP(0x4E201C00, m, n, d)
#define BIC16B(m, n, d) OP(0x4E601C00, m, n, d)   // n &^ m
#define EOR16B(m, n, d) OP(0x6E201C00, m, n, d)
#define UMIN16B(m, n, d) OP(0x6E206C00, m, n, d)
#define UQADD16B(m, n, d) OP(0x6E200C00, m, n, d) // unsigned, saturating
#define ADDP16B(m, n, d) OP(0x4E20BC00, m, n, d)  // the sums of neighbours: n's, and then m's
#define CMTST16B(m, n, d) OP(0x4E208C00, m, n, d) // n & m ≠ 0
#define CMHS16B(m, n, d) OP(0x6E203C00, m, n, d)  // n ≥ m, unsigned

// These add four products of signed, or unsigned, bytes to each of d's 32-bit lanes. They need the
// level neonDot.
#define SDOT(m, n, d) OP(0x4E809400, m, n, d)
#define UDOT(m, n, d) OP(0x6E809400, m, n, d)

// The macros below are the runs that several kernels share, and take named registers.

// ZERO clears four registers.
#define ZERO(a, b, c, d) \
	VEOR a.B16, a.B16, a.B16; \
	VEOR b.B16, b.B16, b.B16; \
	VEOR c.B16, c.B16, c.B16; \
	VEOR d.B16, d.B16, d.B16

// ADD_SCALED adds factor times the eight float64 values in V16 to V19 to four sums.
#define ADD_SCALED(factor, a, b, c, d) \
	VFMLA V16.D2, factor.D2, a.D2; \
	VFMLA V17.D2, factor.D2, b.D2; \
	VFMLA V18.D2, factor.D2, c.D2; \
	VFMLA V19.D2, factor.D2, d.D2

// A row of up to 32 float64 values is held in V0 to V15, eight values to four registers.

// WHOLE_ROW applies STEP to each four registers of the row.
#define WHOLE_ROW(STEP) \
	STEP(V0, V1, V2, V3);   \
	STEP(V4, V5, V6, V7);   \
	STEP(V8, V9, V10, V11); \
	STEP(V12, V13, V14, V15)

// ROW_OF applies STEP to those that a row of cols values uses: 8, 16, 24 or 32. The label end must
// follow it. STEP must leave the flags alone. Bit 5 of cols tells 32 from 24.
#define ROW_OF(cols, STEP, end) \
	STEP(V0, V1, V2, V3);   \
	CMP $16, cols;          \
	BLT end;                \
	STEP(V4, V5, V6, V7);   \
	BEQ end;                \
	STEP(V8, V9, V10, V11); \
	TBZ $5, cols, end;      \
	STEP(V12, V13, V14, V15)

// LOAD_ROW and STORE_ROW move all 32 values at ptr, which they use up.
#define LOAD_ROW(ptr) \
	VLD1.P 64(ptr), [V0.D2, V1.D2, V2.D2, V3.D2];   \
	VLD1.P 64(ptr), [V4.D2, V5.D2, V6.D2, V7.D2];   \
	VLD1.P 64(ptr), [V8.D2, V9.D2, V10.D2, V11.D2]; \
	VLD1   (ptr), [V12.D2, V13.D2, V14.D2, V15.D2]

#define STORE_ROW(ptr) \
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(ptr);   \
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(ptr);   \
	VST1.P [V8.D2, V9.D2, V10.D2, V11.D2], 64(ptr); \
	VST1   [V12.D2, V13.D2, V14.D2, V15.D2], (ptr)
