#include "textflag.h"

// WIDEN converts 64 bytes of output at a time, from twice half bytes of input.
#define WIDEN(label, convert, half) \
label:                     \
	convert (SI), Y0       \
	convert half(SI), Y1   \
	VMOVDQU Y0, (DI)       \
	VMOVDQU Y1, 32(DI)     \
	ADDQ    $(2*half), SI  \
	ADDQ    $64, DI        \
	SUBQ    $64, CX        \
	JG      label          \
	VZEROUPPER             \
	RET

// func widen(dst, src []byte, from, to int)
TEXT ·widen(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	MOVQ from+48(FP), AX
	CMPQ to+56(FP), $4
	JE   to32
	CMPQ AX, $2
	JL   bytesTo64
	JE   wordsTo64
	WIDEN(intsTo64, VPMOVSXDQ, 16)
	WIDEN(bytesTo64, VPMOVSXBQ, 4)
	WIDEN(wordsTo64, VPMOVSXWQ, 8)

to32:
	CMPQ AX, $2
	JE   wordsTo32
	WIDEN(bytesTo32, VPMOVSXBD, 8)
	WIDEN(wordsTo32, VPMOVSXWD, 16)

#define STORE32 VMOVDQU Y2, (DI)(AX*4)

#define PACK16 \
	VEXTRACTI128 $1, Y2, X3 \
	VPACKSSDW    X3, X2, X2

#define STORE16 \
	PACK16      \
	VMOVDQU X2, (DI)(AX*2)

#define STORE8 \
	PACK16               \
	VPACKSSWB X2, X2, X2 \
	VMOVQ     X2, (DI)(AX*1)

// NEAR picks eight rows at a time out of the sixteen values that start at the first of them.
#define NEAR(label, load, size, store) \
label:                                 \
	MOVL         (DX)(AX*4), R8        \
	VMOVDQU      (DX)(AX*4), Y0        \
	VPBROADCASTD (DX)(AX*4), Y1        \
	VPSUBD       Y1, Y0, Y0            \
	CMPQ         R8, BX                \
	JG           done                  \
	VPTEST       Y0, Y7                \
	JNZ          done                  \
	load         (SI)(R8*size), Y2     \
	load         (8*size)(SI)(R8*size), Y3 \
	VPERMD       Y2, Y0, Y2            \
	VPERMD       Y3, Y0, Y3            \
	VPSLLD       $28, Y0, Y0           \
	VBLENDVPS    Y0, Y3, Y2, Y2        \
	store                              \
	ADDQ         $8, AX                \
	CMPQ         AX, CX                \
	JL           label                 \
	JMP          done

// func gatherNear(dst, src unsafe.Pointer, values int, rows []int32, size int) int
TEXT ·gatherNear(SB), NOSPLIT, $0-64
	MOVQ     dst+0(FP), DI
	MOVQ     src+8(FP), SI
	MOVQ     values+16(FP), BX
	SUBQ     $16, BX
	MOVQ     rows_base+24(FP), DX
	MOVQ     rows_len+32(FP), CX
	XORQ     AX, AX
	VPCMPEQD Y7, Y7, Y7
	VPSLLD   $4, Y7, Y7
	CMPQ     size+48(FP), $2
	JL       bytes
	JE       words
	NEAR(ints, VMOVDQU, 4, STORE32)
	NEAR(words, VPMOVSXWD, 2, STORE16)
	NEAR(bytes, VPMOVSXBD, 1, STORE8)

done:
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET

// func sum64(values []int64) int64
TEXT ·sum64(SB), NOSPLIT, $0-32
	MOVQ  values_base+0(FP), SI
	MOVQ  values_len+8(FP), CX
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1

loop:
	VPADDQ       (SI), Y0, Y0
	VPADDQ       32(SI), Y1, Y1
	VPADDQ       64(SI), Y0, Y0
	VPADDQ       96(SI), Y1, Y1
	ADDQ         $128, SI
	SUBQ         $16, CX
	JG           loop
	VPADDQ       Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDQ       X1, X0, X0
	VPSRLDQ      $8, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, ret+24(FP)
	VZEROUPPER
	RET
