//go:build !purego

#include "textflag.h"

// Registers:
//   Z0-Z4    the limbs of a
//   Z5-Z9    the limbs of b
//   Z10-Z18  the low 52 bits of the products, summed by column
//   Z19-Z27  their high bits, likewise
//   Z30      19, which is 2^255 in this field
//   Z31      2^51 - 1

#define CLEAR(r0, r1, r2) \
	VPXORQ r0, r0, r0; VPXORQ r1, r1, r1; VPXORQ r2, r2, r2

#define PRODUCT(x, y, lo, hi) \
	VPMADD52LUQ x, y, lo; VPMADD52HUQ x, y, hi

// ROW adds a times the limb y to five columns.
#define ROW(y, l0, l1, l2, l3, l4, h0, h1, h2, h3, h4) \
	PRODUCT(Z0, y, l0, h0); PRODUCT(Z1, y, l1, h1); PRODUCT(Z2, y, l2, h2); \
	PRODUCT(Z3, y, l3, h3); PRODUCT(Z4, y, l4, h4)

// SPILL moves high bits to the next column. They start at bit 52, so there they count twice.
#define SPILL(hi, next) \
	VPADDQ hi, hi, hi; VPADDQ hi, next, next

// FOLD adds 19 times a column to the one five below it, and splits that into limb and carry.
#define FOLD(upper, column, limb) \
	VPMULLQ Z30, upper, upper; VPADDQ upper, column, column; \
	VPANDQ Z31, column, limb; VPSRLQ $51, column, column

// MULTIPLY sets a to a times y. No column exceeds 2^61.
#define MULTIPLY(y0, y1, y2, y3, y4) \
	CLEAR(Z10, Z11, Z12); CLEAR(Z13, Z14, Z15); CLEAR(Z16, Z17, Z18); \
	CLEAR(Z19, Z20, Z21); CLEAR(Z22, Z23, Z24); CLEAR(Z25, Z26, Z27); \
	ROW(y0, Z10, Z11, Z12, Z13, Z14, Z19, Z20, Z21, Z22, Z23); \
	ROW(y1, Z11, Z12, Z13, Z14, Z15, Z20, Z21, Z22, Z23, Z24); \
	ROW(y2, Z12, Z13, Z14, Z15, Z16, Z21, Z22, Z23, Z24, Z25); \
	ROW(y3, Z13, Z14, Z15, Z16, Z17, Z22, Z23, Z24, Z25, Z26); \
	ROW(y4, Z14, Z15, Z16, Z17, Z18, Z23, Z24, Z25, Z26, Z27); \
	SPILL(Z19, Z11); SPILL(Z20, Z12); SPILL(Z21, Z13); SPILL(Z22, Z14); \
	SPILL(Z23, Z15); SPILL(Z24, Z16); SPILL(Z25, Z17); SPILL(Z26, Z18); \
	VPADDQ Z27, Z27, Z27; \
	FOLD(Z15, Z10, Z0); FOLD(Z16, Z11, Z1); FOLD(Z17, Z12, Z2); \
	FOLD(Z18, Z13, Z3); FOLD(Z27, Z14, Z4); \
	VPMADD52LUQ Z30, Z14, Z0; \
	VPADDQ Z10, Z1, Z1; VPADDQ Z11, Z2, Z2; VPADDQ Z12, Z3, Z3; VPADDQ Z13, Z4, Z4

#define LOAD(from, r0, r1, r2, r3, r4) \
	VMOVDQU64 0(from), r0; VMOVDQU64 64(from), r1; VMOVDQU64 128(from), r2; \
	VMOVDQU64 192(from), r3; VMOVDQU64 256(from), r4

// func shiftWide(a *wide, k int, b *wide)
TEXT ·shiftWide(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), AX
	MOVQ k+8(FP), CX
	MOVQ b+16(FP), BX
	LOAD(AX, Z0, Z1, Z2, Z3, Z4)
	LOAD(BX, Z5, Z6, Z7, Z8, Z9)
	MOVQ $19, DX
	VPBROADCASTQ DX, Z30
	MOVQ $((1<<51)-1), DX
	VPBROADCASTQ DX, Z31

square:
	MULTIPLY(Z0, Z1, Z2, Z3, Z4)
	DECQ CX
	JNZ  square

	MULTIPLY(Z5, Z6, Z7, Z8, Z9)
	VMOVDQU64 Z0, 0(AX)
	VMOVDQU64 Z1, 64(AX)
	VMOVDQU64 Z2, 128(AX)
	VMOVDQU64 Z3, 192(AX)
	VMOVDQU64 Z4, 256(AX)
	VZEROUPPER
	RET
