//go:build !purego

#include "textflag.h"

// PRODUCT adds x times DX to two words. Low and high halves carry in separate flags.
#define PRODUCT(x, low, high) \
	MULXQ x, AX, BX; ADCXQ AX, low; ADOXQ BX, high

// ROW is addRow, with k in DX. It first clears CX, and with it both flags.
#define ROW(w0, w1, w2, w3, w4, a0, a1, a2, a3) \
	XORQ CX, CX; \
	PRODUCT(a0, w0, w1); PRODUCT(a1, w1, w2); PRODUCT(a2, w2, w3); \
	MULXQ a3, AX, w4; ADCXQ AX, w3; ADOXQ CX, w4; ADCXQ CX, w4

// func multiply(e, a, b *element)
TEXT ·multiply(SB), NOSPLIT, $0-24
	CMPB ·hasADX(SB), $0
	JNE  start
	JMP  ·multiplyInGo(SB)

start:
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DI

	// The first row has nothing to add to.
	MOVQ  0(DI), DX
	MULXQ 0(SI), R8, R9
	MULXQ 8(SI), AX, R10
	ADDQ  AX, R9
	MULXQ 16(SI), AX, R11
	ADCQ  AX, R10
	MULXQ 24(SI), AX, R12
	ADCQ  AX, R11
	ADCQ  $0, R12

	MOVQ 8(DI), DX
	ROW(R9, R10, R11, R12, R13, 0(SI), 8(SI), 16(SI), 24(SI))
	MOVQ 16(DI), DX
	ROW(R10, R11, R12, R13, R14, 0(SI), 8(SI), 16(SI), 24(SI))
	MOVQ 24(DI), DX
	ROW(R11, R12, R13, R14, R15, 0(SI), 8(SI), 16(SI), 24(SI))

	// Wrap the upper four words, then the word that this leaves, and then its carry.
	MOVQ  $38, DX
	ROW(R8, R9, R10, R11, SI, R12, R13, R14, R15)
	IMULQ DX, SI
	ADDQ  SI, R8
	ADCQ  CX, R9
	ADCQ  CX, R10
	ADCQ  CX, R11
	CMOVQCS DX, CX
	ADDQ  CX, R8

	MOVQ e+0(FP), DI
	MOVQ R8, 0(DI)
	MOVQ R9, 8(DI)
	MOVQ R10, 16(DI)
	MOVQ R11, 24(DI)
	RET
