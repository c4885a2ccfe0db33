#include "textflag.h"

// EMIT appends to DI the rows Y14 + i for each set bit i of AX, which it clobbers, and moves Y14 on by Y13.
// It always stores eight rows. R8 points at setBits.
#define EMIT \
	VPMOVZXBD (R8)(AX*8), Y12 \
	VPADDD    Y14, Y12, Y12   \
	VMOVDQU   Y12, (DI)       \
	POPCNTL   AX, AX          \
	LEAQ      (DI)(AX*4), DI  \
	VPADDD    Y13, Y14, Y14

// BEGIN_EMIT prepares for EMIT, with rows counted from AX.
#define BEGIN_EMIT \
	VMOVD        AX, X14          \
	VPBROADCASTD X14, Y14         \
	MOVL         $8, AX           \
	VMOVD        AX, X13          \
	VPBROADCASTD X13, Y13         \
	LEAQ         ·setBits(SB), R8 \
	MOVQ         DI, R9

// END_EMIT leaves the count of rows in DI.
#define END_EMIT \
	SUBQ R9, DI \
	SHRQ $2, DI \
	VZEROUPPER

// FOLD32 leaves op of all eight lanes of y in the lowest.
#define FOLD32(op, y, x) \
	VEXTRACTI128 $1, y, X2    \
	op           X2, x, x     \
	VPSHUFD      $0x4E, x, X2 \
	op           X2, x, x     \
	VPSHUFD      $0xB1, x, X2 \
	op           X2, x, x

// MIN64 and MAX64 fold v into acc. AVX2 has neither for 64 bits.
#define MIN64(v, acc, t) \
	VPCMPGTQ  v, acc, t \
	VBLENDVPD t, v, acc, acc

#define MAX64(v, acc, t) \
	VPCMPGTQ  acc, v, t \
	VBLENDVPD t, v, acc, acc

// func bounds32(values []int32) (least, most int32)
TEXT ·bounds32(SB), NOSPLIT, $0-32
	MOVQ    values_base+0(FP), SI
	MOVQ    values_len+8(FP), CX
	VMOVDQU (SI), Y0
	VMOVDQA Y0, Y1

loop:
	VMOVDQU (SI), Y2
	VMOVDQU 32(SI), Y3
	VPMINSD Y2, Y3, Y4
	VPMAXSD Y2, Y3, Y5
	VPMINSD Y4, Y0, Y0
	VPMAXSD Y5, Y1, Y1
	ADDQ    $64, SI
	SUBQ    $16, CX
	JG      loop
	FOLD32(VPMINSD, Y0, X0)
	FOLD32(VPMAXSD, Y1, X1)
	VMOVD   X0, AX
	VMOVD   X1, BX
	MOVL    AX, least+24(FP)
	MOVL    BX, most+28(FP)
	VZEROUPPER
	RET

// func bounds64(values []int64) (least, most int64)
TEXT ·bounds64(SB), NOSPLIT, $0-40
	MOVQ    values_base+0(FP), SI
	MOVQ    values_len+8(FP), CX
	VMOVDQU (SI), Y0
	VMOVDQA Y0, Y1
	VMOVDQA Y0, Y2
	VMOVDQA Y0, Y3

loop:
	VMOVDQU (SI), Y4
	VMOVDQU 32(SI), Y5
	MIN64(Y4, Y0, Y6)
	MAX64(Y4, Y1, Y7)
	MIN64(Y5, Y2, Y8)
	MAX64(Y5, Y3, Y9)
	ADDQ    $64, SI
	SUBQ    $8, CX
	JG      loop
	MIN64(Y2, Y0, Y6)
	MAX64(Y3, Y1, Y7)
	VPERMQ  $0x4E, Y0, Y2
	VPERMQ  $0x4E, Y1, Y3
	MIN64(Y2, Y0, Y6)
	MAX64(Y3, Y1, Y7)
	VPERMQ  $0xB1, Y0, Y2
	VPERMQ  $0xB1, Y1, Y3
	MIN64(Y2, Y0, Y6)
	MAX64(Y3, Y1, Y7)
	VMOVQ   X0, least+24(FP)
	VMOVQ   X1, most+32(FP)
	VZEROUPPER
	RET

// func spread64(values []int64) uint64
TEXT ·spread64(SB), NOSPLIT, $0-32
	MOVQ  values_base+0(FP), SI
	MOVQ  values_len+8(FP), CX
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1

loop:
	VMOVDQU      (SI), Y2
	VMOVDQU      32(SI), Y3
	VPCMPGTQ     Y2, Y1, Y4
	VPCMPGTQ     Y3, Y1, Y5
	VPXOR        Y4, Y2, Y2
	VPXOR        Y5, Y3, Y3
	VPOR         Y2, Y3, Y2
	VPOR         Y2, Y0, Y0
	ADDQ         $64, SI
	SUBQ         $8, CX
	JG           loop
	VEXTRACTI128 $1, Y0, X2
	VPOR         X2, X0, X0
	VPSHUFD      $0x4E, X0, X2
	VPOR         X2, X0, X0
	VMOVQ        X0, ret+24(FP)
	VZEROUPPER
	RET

// INTERVAL32 is the loop of selectInterval32, for values that load reads eight at a time.
#define INTERVAL32(load, bytes) \
	load      (SI), Y2   \
	VPSUBD    Y0, Y2, Y2 \
	VPMINUD   Y1, Y2, Y3 \
	VPCMPEQD  Y2, Y3, Y2 \
	VMOVMSKPS Y2, AX     \
	EMIT                 \
	ADDQ      $bytes, SI \
	SUBQ      $bytes, CX

// func selectInterval32(rows []int32, values []byte, start, span uint32, size int) int
// A value of size bytes, at most 4, is selected if value - start <= span, unsigned.
TEXT ·selectInterval32(SB), NOSPLIT, $0-72
	MOVQ         rows_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), CX
	MOVL         start+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0
	MOVL         span+52(FP), AX
	VMOVD        AX, X1
	VPBROADCASTD X1, Y1
	XORL         AX, AX
	BEGIN_EMIT
	CMPQ         size+56(FP), $2
	JE           two
	JG           four

one:
	INTERVAL32(VPMOVSXBD, 8)
	JG  one
	JMP done

two:
	INTERVAL32(VPMOVSXWD, 16)
	JG  two
	JMP done

four:
	INTERVAL32(VMOVDQU, 32)
	JG four

done:
	END_EMIT
	MOVQ DI, ret+64(FP)
	RET

// func selectFewMarks(rows, codes []int32, marks *[8]uint32) int
TEXT ·selectFewMarks(SB), NOSPLIT, $0-64
	MOVQ     rows_base+0(FP), DI
	MOVQ     codes_base+24(FP), SI
	MOVQ     codes_len+32(FP), CX
	MOVQ     marks+48(FP), AX
	VMOVDQU  (AX), Y0
	VPCMPEQD Y1, Y1, Y1
	VPSRLD   $27, Y1, Y1
	XORL     AX, AX
	BEGIN_EMIT

loop:
	VMOVDQU   (SI), Y2
	VPSRLD    $5, Y2, Y3
	VPERMD    Y0, Y3, Y3 // The word that holds each code's bit,
	VPANDN    Y1, Y2, Y2 // and how far that is from its top.
	VPSLLVD   Y2, Y3, Y2
	VMOVMSKPS Y2, AX
	EMIT
	ADDQ      $32, SI
	SUBQ      $8, CX
	JG        loop
	END_EMIT
	MOVQ      DI, ret+56(FP)
	RET

// func selectSetBits(rows, values []int32, words []uint64, low, count uint32) int
// A value out of range is taken for count, whose bit is never set.
TEXT ·selectSetBits(SB), NOSPLIT, $0-88
	MOVQ         rows_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), CX
	MOVQ         words_base+48(FP), DX
	MOVL         low+72(FP), AX
	VMOVD        AX, X5
	VPBROADCASTD X5, Y5
	MOVL         count+76(FP), AX
	VMOVD        AX, X6
	VPBROADCASTD X6, Y6
	VPCMPEQD     Y1, Y1, Y1
	VPSRLD       $27, Y1, Y1
	XORL         AX, AX
	BEGIN_EMIT

loop:
	VMOVDQU    (SI), Y2
	VPSUBD     Y5, Y2, Y2
	VPMINUD    Y6, Y2, Y2
	VPSRLD     $5, Y2, Y3
	VPCMPEQD   Y4, Y4, Y4
	VPXOR      Y0, Y0, Y0
	VPGATHERDD Y4, (DX)(Y3*4), Y0
	VPANDN     Y1, Y2, Y2
	VPSLLVD    Y2, Y0, Y2
	VMOVMSKPS  Y2, AX
	EMIT
	ADDQ       $32, SI
	SUBQ       $8, CX
	JG         loop
	END_EMIT
	MOVQ       DI, ret+80(FP)
	RET

// func selectInterval64(rows []int32, values []int64, start, span uint64) int
// Flipping the top bit of both sides turns the unsigned comparison into a signed one.
TEXT ·selectInterval64(SB), NOSPLIT, $0-72
	MOVQ         rows_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), CX
	MOVQ         start+48(FP), AX
	BTCQ         $63, AX
	VMOVQ        AX, X0
	VPBROADCASTQ X0, Y0
	MOVQ         span+56(FP), AX
	BTCQ         $63, AX
	VMOVQ        AX, X1
	VPBROADCASTQ X1, Y1
	XORL         AX, AX
	BEGIN_EMIT

loop:
	VMOVDQU   (SI), Y2
	VMOVDQU   32(SI), Y3
	VPSUBQ    Y0, Y2, Y2
	VPSUBQ    Y0, Y3, Y3
	VPCMPGTQ  Y1, Y2, Y2
	VPCMPGTQ  Y1, Y3, Y3
	VMOVMSKPD Y2, AX
	VMOVMSKPD Y3, BX
	SHLL      $4, BX
	ORL       BX, AX
	XORL      $0xFF, AX
	EMIT
	ADDQ      $64, SI
	SUBQ      $8, CX
	JG        loop
	END_EMIT
	MOVQ      DI, ret+64(FP)
	RET

// func selectBits(rows []int32, word uint64, first int32) int
TEXT ·selectBits(SB), NOSPLIT, $0-48
	MOVQ rows_base+0(FP), DI
	MOVQ word+24(FP), BX
	MOVL first+32(FP), AX
	BEGIN_EMIT
	MOVL $8, CX

loop:
	MOVBLZX BX, AX
	SHRQ    $8, BX
	EMIT
	DECL    CX
	JNZ     loop
	END_EMIT
	MOVQ    DI, ret+40(FP)
	RET

// func appendDigits(numbers []uint64, values []int64, low int64, count, limit uint64)
// numbers, count and limit are below 2^31, so products fit and compare as signed.
TEXT ·appendDigits(SB), NOSPLIT, $0-72
	MOVQ         numbers_base+0(FP), DI
	MOVQ         values_base+24(FP), SI
	MOVQ         values_len+32(FP), CX
	VPBROADCASTQ low+48(FP), Y0
	VPBROADCASTQ count+56(FP), Y1
	VPBROADCASTQ limit+64(FP), Y2

loop:
	VMOVDQU   (SI), Y3
	VPSUBQ    Y0, Y3, Y3
	VPMULUDQ  (DI), Y1, Y4
	VPADDQ    Y3, Y4, Y4
	VPCMPGTQ  Y3, Y1, Y5
	VPCMPGTQ  Y4, Y2, Y6
	VPANDN    Y5, Y3, Y5     // The sign says that the digit is below count and not negative.
	VPAND     Y6, Y5, Y5
	VBLENDVPD Y5, Y4, Y2, Y4
	VMOVDQU   Y4, (DI)
	ADDQ      $32, SI
	ADDQ      $32, DI
	SUBQ      $4, CX
	JG        loop
	VZEROUPPER
	RET
