#include "textflag.h"

// func shortRuns(dst []int32, src []byte, width int, how *unpacking) (filled, used int)
TEXT ·shortRuns(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R8
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R9
	MOVQ width+48(FP), CX
	MOVQ how+56(FP), AX
	VMOVDQU (AX), Y1
	VMOVDQU 32(AX), Y2
	MOVL $1, AX
	SHLL CX, AX
	DECL AX
	VMOVD AX, X3
	VPBROADCASTD X3, Y3       // The mask of a value.
	LEAQ -128(DI)(R8*4), R8   // No run may end beyond this.
	ADDQ SI, R9
	MOVQ CX, R10
	SHRQ $1, R10              // Where the second half of a group starts.
	LEAQ 7(CX), R11
	SHRQ $3, R11              // The bytes of a repeated value.
	LEAQ (R11*8), R12
	MOVQ CX, R13
	MOVQ R12, CX
	MOVQ $1, R12
	SHLQ CX, R12
	DECQ R12                  // The mask of those bytes.

run:
	CMPQ SI, R9
	JAE  done
	MOVBQSX (SI), AX
	SARQ $1, AX
	JS   done
	JCS  packed

	LEAQ (DI)(AX*4), BX
	LEAQ 1(SI)(R11*1), DX
	CMPQ BX, R8
	JA   done
	CMPQ DX, R9
	JA   done
	MOVL 1(SI), AX
	ANDL R12, AX
	VMOVD AX, X0
	VPBROADCASTD X0, Y0

fill:
	VMOVDQU Y0, (DI)
	VMOVDQU Y0, 32(DI)
	VMOVDQU Y0, 64(DI)
	VMOVDQU Y0, 96(DI)
	ADDQ $128, DI
	CMPQ DI, BX
	JB   fill
	MOVQ BX, DI
	MOVQ DX, SI
	JMP  run

packed:
	MOVQ AX, DX
	IMULQ R13, DX
	LEAQ 1(SI)(DX*1), DX
	SHLQ $5, AX
	JZ   done
	LEAQ (DI)(AX*1), BX
	CMPQ BX, R8
	JA   done
	CMPQ DX, R9
	JA   done
	INCQ SI

group:
	VMOVDQU (SI), X0
	VINSERTI128 $1, (SI)(R10*1), Y0, Y0
	VPSHUFB Y1, Y0, Y0
	VPSRLVD Y2, Y0, Y0
	VPAND Y3, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ R13, SI
	ADDQ $32, DI
	CMPQ DI, BX
	JB   group
	JMP  run

done:
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, filled+64(FP)
	SUBQ src_base+24(FP), SI
	MOVQ SI, used+72(FP)
	VZEROUPPER
	RET

// func spread32(dst, src []int32, nulls []bool, ranks *[256][lanes]byte) (filled, used int)
TEXT ·spread32(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R9
	MOVQ nulls_base+48(FP), R10
	MOVQ nulls_len+56(FP), R8
	MOVQ ranks+72(FP), R11
	MOVQ $0x0102040810204080, R12 // Gathers the low bits of eight bytes in the top one.
	SUBQ $8, R8
	SUBQ $8, R9
	XORQ AX, AX
	XORQ BX, BX

group:
	CMPQ AX, R8
	JG   done
	CMPQ BX, R9
	JGE  done
	MOVQ (R10)(AX*1), CX
	POPCNTQ CX, DX
	IMULQ R12, CX
	SHRQ $56, CX
	VPMOVZXBD (R11)(CX*8), Y0
	VPERMD (SI)(BX*4), Y0, Y0
	VMOVDQU Y0, (DI)(AX*4)
	ADDQ $8, AX
	ADDQ $8, BX
	SUBQ DX, BX
	JMP  group

done:
	MOVQ AX, filled+80(FP)
	MOVQ BX, used+88(FP)
	VZEROUPPER
	RET
