#include "textflag.h"

#define SPLAT(value, y) \
	MOVL         value, AX \
	VMOVD        AX, X0    \
	VPBROADCASTD X0, y

// NEXT loads into a lane the four bytes after the lowest end of a varint in AX, and clears that bit.
#define NEXT(lane, x) \
	TZCNTL  AX, BX \
	BLSRL   AX, AX \
	VPINSRD $lane, 1(SI)(BX*1), x, x

// func smallDecimals(dst []int64, src []byte, scales []int8, scale int, powers *[8]int32) (values, bytes int)
TEXT ·smallDecimals(SB), NOSPLIT, $0-104
	MOVQ    dst_base+0(FP), DI
	MOVQ    dst_len+8(FP), R8
	MOVQ    src_base+24(FP), SI
	MOVQ    src_len+32(FP), R9
	MOVQ    scales_base+48(FP), DX
	MOVQ    scale+72(FP), R10
	MOVQ    powers+80(FP), AX
	VMOVDQU (AX), Y8
	SPLAT(R10, Y14)
	SPLAT($0x80808080, Y13)
	SPLAT($1, Y12)
	SPLAT($0x80018001, Y11)        // Joins two bytes of seven bits.
	SPLAT($0x40000001, Y10)        // Joins two words of fourteen.
	SPLAT($-8, Y9)
	SUBQ    $8, R8
	LEAQ    -40(SI)(R9*1), R9
	XORQ    CX, CX

loop:
	CMPQ CX, R8
	JGT  done
	CMPQ SI, R9
	JGT  done

	// Y4 holds the factors.
	VPMOVSXBD (DX)(CX*1), Y4
	VPSUBD    Y4, Y14, Y4
	VPTEST    Y9, Y4
	JNZ       done
	VPERMD    Y8, Y4, Y4

	VMOVDQU   (SI), Y0
	VPMOVMSKB Y0, AX
	TESTB     AL, AL
	JNZ       longer
	VPMOVZXBD X0, Y0
	ADDQ      $8, SI

store:
	// Undo the zigzag, then widen and multiply.
	VPSLLD       $31, Y0, Y1
	VPSRAD       $31, Y1, Y1
	VPSRLD       $1, Y0, Y0
	VPXOR        Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VEXTRACTI128 $1, Y4, X5
	VPMOVZXDQ    X0, Y0
	VPMOVZXDQ    X1, Y1
	VPMOVZXDQ    X4, Y4
	VPMOVZXDQ    X5, Y5
	VPMULDQ      Y4, Y0, Y0
	VPMULDQ      Y5, Y1, Y1
	VMOVDQU      Y0, (DI)(CX*8)
	VMOVDQU      Y1, 32(DI)(CX*8)
	ADDQ         $8, CX
	JMP          loop

longer:
	NOTL        AX
	NEXT(1, X0)
	NEXT(2, X0)
	NEXT(3, X0)
	VPXOR       X1, X1, X1
	NEXT(0, X1)
	NEXT(1, X1)
	NEXT(2, X1)
	NEXT(3, X1)
	VINSERTI128 $1, X1, Y0, Y0

	// Y1 marks the bytes that end a varint. Each lane needs one, and keeps its digits up to the first.
	VPANDN     Y13, Y0, Y1
	VPXOR      Y2, Y2, Y2
	VPCMPEQD   Y1, Y2, Y2
	VPTEST     Y2, Y2
	JNZ        done
	VPSUBD     Y12, Y1, Y2
	VPXOR      Y1, Y2, Y2
	VPAND      Y2, Y0, Y0
	VPANDN     Y0, Y13, Y0
	VPMADDUBSW Y0, Y11, Y0
	VPMADDWD   Y10, Y0, Y0
	TZCNTL     AX, BX
	LEAQ       1(SI)(BX*1), SI
	JMP        store

done:
	SUBQ src_base+24(FP), SI
	MOVQ CX, values+88(FP)
	MOVQ SI, bytes+96(FP)
	VZEROUPPER
	RET
