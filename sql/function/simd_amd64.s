#include "textflag.h"

// MULTIPLY sets Y0 to the low 64 bits of Y0 times Y1, from three 32-bit products. Y2 holds Y1's upper halves.
#define MULTIPLY \
	VPSRLQ   $32, Y0, Y3 \
	VPMULUDQ Y1, Y3, Y3  \
	VPMULUDQ Y2, Y0, Y4  \
	VPMULUDQ Y1, Y0, Y0  \
	VPADDQ   Y4, Y3, Y3  \
	VPSLLQ   $32, Y3, Y3 \
	VPADDQ   Y3, Y0, Y0

// func affineAVX2(out, values []int64, factor, term int64) int
TEXT ·affineAVX2(SB), NOSPLIT, $0-72
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         values_base+24(FP), SI
	VPBROADCASTQ factor+48(FP), Y1
	VPBROADCASTQ term+56(FP), Y5
	VPSRLQ       $32, Y1, Y2
	ANDQ         $-4, CX
	XORQ         AX, AX
	JMP          test

loop:
	VMOVDQU (SI)(AX*8), Y0
	MULTIPLY
	VPADDQ  Y5, Y0, Y0
	VMOVDQU Y0, (DI)(AX*8)
	ADDQ    $4, AX

test:
	CMPQ AX, CX
	JLT  loop
	MOVQ CX, ret+64(FP)
	VZEROUPPER
	RET

// func multiplyAVX2(out, a, b []int64) int
TEXT ·multiplyAVX2(SB), NOSPLIT, $0-80
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	ANDQ $-4, CX
	XORQ AX, AX
	JMP  test

loop:
	VMOVDQU (SI)(AX*8), Y0
	VMOVDQU (DX)(AX*8), Y1
	VPSRLQ  $32, Y1, Y2
	MULTIPLY
	VMOVDQU Y0, (DI)(AX*8)
	ADDQ    $4, AX

test:
	CMPQ AX, CX
	JLT  loop
	MOVQ CX, ret+72(FP)
	VZEROUPPER
	RET

// COMPARE answers 16 rows. Packing works within lanes, so the shuffle puts each four answers back in order.
#define COMPARE(OP) \
	VMOVDQU      (DX)(AX*4), Y0       \
	VMOVDQU      32(DX)(AX*4), Y1     \
	OP           (SI)(AX*4), Y0, Y0   \
	OP           32(SI)(AX*4), Y1, Y1 \
	VPACKSSDW    Y1, Y0, Y0           \
	VEXTRACTI128 $1, Y0, X1           \
	VPACKSSWB    X1, X0, X0           \
	VPSHUFD      $0xD8, X0, X0        \
	VPABSB       X0, X0               \
	VPXOR        X5, X0, X0           \
	VMOVDQU      X0, (DI)(AX*1)       \
	ADDQ         $16, AX              \
	CMPQ         AX, CX

// func compareAVX2(out []int8, a, b []int32, ordered bool, flip int8) int
TEXT ·compareAVX2(SB), NOSPLIT, $0-88
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         a_base+24(FP), SI
	MOVQ         b_base+48(FP), DX
	MOVBLZX      flip+73(FP), AX
	VMOVD        AX, X5
	VPBROADCASTB X5, X5
	XORQ         AX, AX
	ANDQ         $-16, CX
	JEQ          done
	CMPB         ordered+72(FP), $0
	JEQ          equal

less:
	COMPARE(VPCMPGTD)
	JLT less
	JMP done

equal:
	COMPARE(VPCMPEQD)
	JLT equal

done:
	MOVQ CX, ret+80(FP)
	VZEROUPPER
	RET

// STARTS sets a bit of R for each of the 32 places from OFFSET(AX) on where the three bytes match.
#define STARTS(OFFSET, R) \
	VPCMPEQB  OFFSET(AX), Y5, Y0        \
	VPCMPEQB  OFFSET(AX)(R10*1), Y6, Y1 \
	VPCMPEQB  OFFSET(AX)(R11*1), Y7, Y2 \
	VPAND     Y1, Y0, Y0                \
	VPAND     Y2, Y0, Y0                \
	VPMOVMSKB Y0, R

// func sieveAVX2(rows []int32, spans []vector.Span, heap, part []byte) int
TEXT ·sieveAVX2(SB), NOSPLIT, $0-104
	MOVQ         rows_base+0(FP), SI  // The next row to read.
	MOVQ         SI, DI               // Where the next kept row goes.
	MOVQ         rows_len+8(FP), CX
	MOVQ         spans_base+24(FP), R8
	MOVQ         heap_len+56(FP), R9
	SUBQ         $64, R9              // A string must end by here.
	MOVQ         part_base+72(FP), AX
	MOVQ         part_len+80(FP), R11
	DECQ         R11                  // The place of part's last byte.
	MOVQ         R11, R10
	SHRQ         $1, R10              // And of its middle one.
	VPBROADCASTB (AX), Y5
	VPBROADCASTB (AX)(R10*1), Y6
	VPBROADCASTB (AX)(R11*1), Y7
	JMP          test

row:
	MOVL (SI), AX
	ADDQ $4, SI
	MOVL AX, (DI)
	MOVQ (R8)(AX*8), AX
	MOVL AX, BX
	ANDL $0x0FFFFFFF, BX // A span is its offset, then 28 bits of length.
	SHRQ $28, AX
	LEAQ (AX)(BX*1), R12
	CMPQ R12, R9
	JGT  decide          // R12 may be zero here, but then the string is empty.
	XORQ R12, R12
	SUBQ R11, BX         // The places where part could start.
	JLE  test
	ADDQ heap_base+48(FP), AX

block:
	STARTS(0, DX)
	STARTS(32, R13)
	SHLQ $32, R13
	ORQ  R13, DX
	CMPQ BX, $64
	JLE  last
	ORQ  DX, R12
	ADDQ $64, AX
	SUBQ $64, BX
	JMP  block

last:
	BZHIQ BX, DX, DX
	ORQ   DX, R12

decide:
	LEAQ    4(DI), DX
	TESTQ   R12, R12
	CMOVQNE DX, DI

test:
	DECQ CX
	JGE  row
	SUBQ rows_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+96(FP)
	VZEROUPPER
	RET
