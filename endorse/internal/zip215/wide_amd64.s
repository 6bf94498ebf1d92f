//go:build !purego

#include "textflag.h"

// Each macro works on four of a wide's eight lanes, whose limbs lie 64 bytes apart.
//
// Registers:
//   AX       those lanes of a
//   Y0-Y8    the columns of the product, none above 2^62
//   Y9       the limb to multiply by
//   Y10      scratch
//   Y13      1216, which is 2^261 in this field
//   Y14      1216 times 2^3, for what lies 32 bits up and so 3 bits into the next limb
//   Y15      2^29 - 1

#define BROADCAST(n, x, y) \
	MOVQ $(n), DX; VMOVQ DX, x; VPBROADCASTQ x, y

#define CLEAR(r0, r1, r2) \
	VPXOR r0, r0, r0; VPXOR r1, r1, r1; VPXOR r2, r2, r2

// SHIFT multiplies the columns by 2^29: the top one wraps round, and is then the lowest.
#define SHIFT(top, next) \
	VPSRLQ $32, top, Y10; VPMULUDQ Y13, top, top; \
	VPMULUDQ Y14, Y10, Y10; VPADDQ Y10, next, next

// ADD adds Y9 times limb i of a to a column.
#define ADD(i, column) \
	VPMULUDQ (64*i)(AX), Y9, Y10; VPADDQ Y10, column, column

// ROW adds a times limb i of b.
#define ROW(i, c0, c1, c2, c3, c4, c5, c6, c7, c8) \
	VMOVDQU (64*i)(BX), Y9; \
	ADD(0, c0); ADD(1, c1); ADD(2, c2); ADD(3, c3); ADD(4, c4); ADD(5, c5); ADD(6, c6); ADD(7, c7); ADD(8, c8)

// DIAGONAL starts a row of a square. The rest of the row counts twice.
#define DIAGONAL(i, column) \
	VMOVDQU (64*i)(AX), Y9; ADD(i, column); VPADDQ Y9, Y9, Y9

#define CARRY(column, next) \
	VPSRLQ $29, column, Y10; VPAND Y15, column, column; VPADDQ Y10, next, next

#define STORE(i, r0, r1, r2) \
	VMOVDQU r0, (64*i)(AX); VMOVDQU r1, (64*i+64)(AX); VMOVDQU r2, (64*i+128)(AX)

// FINISH cuts the columns down to limbs, and stores them in a.
#define FINISH \
	CARRY(Y0, Y1); CARRY(Y1, Y2); CARRY(Y2, Y3); CARRY(Y3, Y4); \
	CARRY(Y4, Y5); CARRY(Y5, Y6); CARRY(Y6, Y7); CARRY(Y7, Y8); \
	VPSRLQ $29, Y8, Y9; VPAND Y15, Y8, Y8; SHIFT(Y9, Y1); VPADDQ Y9, Y0, Y0; CARRY(Y0, Y1); \
	STORE(0, Y0, Y1, Y2); STORE(3, Y3, Y4, Y5); STORE(6, Y6, Y7, Y8)

// MULTIPLY sets a to a times the b at BX, by Horner's rule.
#define MULTIPLY \
	CLEAR(Y0, Y1, Y2); CLEAR(Y3, Y4, Y5); CLEAR(Y6, Y7, Y8); \
	ROW(8, Y8, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7); SHIFT(Y7, Y8); \
	ROW(7, Y7, Y8, Y0, Y1, Y2, Y3, Y4, Y5, Y6); SHIFT(Y6, Y7); \
	ROW(6, Y6, Y7, Y8, Y0, Y1, Y2, Y3, Y4, Y5); SHIFT(Y5, Y6); \
	ROW(5, Y5, Y6, Y7, Y8, Y0, Y1, Y2, Y3, Y4); SHIFT(Y4, Y5); \
	ROW(4, Y4, Y5, Y6, Y7, Y8, Y0, Y1, Y2, Y3); SHIFT(Y3, Y4); \
	ROW(3, Y3, Y4, Y5, Y6, Y7, Y8, Y0, Y1, Y2); SHIFT(Y2, Y3); \
	ROW(2, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y0, Y1); SHIFT(Y1, Y2); \
	ROW(1, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y0); SHIFT(Y0, Y1); \
	ROW(0, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8); FINISH

// SQUARE is MULTIPLY by a itself, with the products of unequal limbs taken once and doubled.
#define SQUARE \
	CLEAR(Y0, Y1, Y2); CLEAR(Y3, Y4, Y5); CLEAR(Y6, Y7, Y8); \
	DIAGONAL(8, Y7); SHIFT(Y7, Y8); \
	DIAGONAL(7, Y5); ADD(8, Y6); SHIFT(Y6, Y7); \
	DIAGONAL(6, Y3); ADD(7, Y4); ADD(8, Y5); SHIFT(Y5, Y6); \
	DIAGONAL(5, Y1); ADD(6, Y2); ADD(7, Y3); ADD(8, Y4); SHIFT(Y4, Y5); \
	DIAGONAL(4, Y8); ADD(5, Y0); ADD(6, Y1); ADD(7, Y2); ADD(8, Y3); SHIFT(Y3, Y4); \
	DIAGONAL(3, Y6); ADD(4, Y7); ADD(5, Y8); ADD(6, Y0); ADD(7, Y1); ADD(8, Y2); SHIFT(Y2, Y3); \
	DIAGONAL(2, Y4); ADD(3, Y5); ADD(4, Y6); ADD(5, Y7); ADD(6, Y8); ADD(7, Y0); ADD(8, Y1); SHIFT(Y1, Y2); \
	DIAGONAL(1, Y2); ADD(2, Y3); ADD(3, Y4); ADD(4, Y5); ADD(5, Y6); ADD(6, Y7); ADD(7, Y8); ADD(8, Y0); SHIFT(Y0, Y1); \
	DIAGONAL(0, Y0); ADD(1, Y1); ADD(2, Y2); ADD(3, Y3); ADD(4, Y4); ADD(5, Y5); ADD(6, Y6); ADD(7, Y7); ADD(8, Y8); FINISH

// func shiftWide(a *wide, k int, b *wide)
TEXT ·shiftWide(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), AX
	MOVQ k+8(FP), CX
	MOVQ b+16(FP), BX
	BROADCAST(1216, X13, Y13)
	BROADCAST(1216<<3, X14, Y14)
	BROADCAST((1<<29)-1, X15, Y15)

	// The halves take turns, so that one's carries overlap the other's products.
square:
	SQUARE
	ADDQ $32, AX
	SQUARE
	SUBQ $32, AX
	DECQ CX
	JNZ  square

	MULTIPLY
	ADDQ $32, AX
	ADDQ $32, BX
	MULTIPLY
	VZEROUPPER
	RET
