#include "textflag.h"

// func membersAVX2(rows *int32, values unsafe.Pointer, n int, base int64, set *uint64, last uint32, wide bool, setBits *[256][8]uint8) (found int)
TEXT ·membersAVX2(SB), NOSPLIT, $0-64
	MOVQ    rows+0(FP), DI
	MOVQ    values+8(FP), SI
	MOVQ    n+16(FP), CX
	MOVQ    set+32(FP), R8
	MOVBLZX wide+44(FP), R10
	MOVQ    setBits+48(FP), R9
	XORL    DX, DX // found

	MOVQ         base+24(FP), AX
	VMOVQ        AX, X0
	VPBROADCASTQ X0, Y8
	VPBROADCASTD X0, Y9
	MOVL         last+40(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y10
	VPCMPEQD     Y11, Y11, Y11 // all ones
	VPSRLD       $27, Y11, Y12 // 31
	VPSRLD       $31, Y11, Y13
	VPSLLD       $3, Y13, Y13  // 8
	VPXOR        Y14, Y14, Y14 // the position of the first of the eight
	VPXOR        Y7, Y7, Y7

eight:
	// Y0 gets the distances. One that needs more than 32 bits becomes all ones.
	VMOVDQU  (SI), Y0
	TESTL    R10, R10
	JEQ      narrow
	VMOVDQU  32(SI), Y1
	ADDQ     $64, SI
	VPSUBQ   Y8, Y0, Y0
	VPSUBQ   Y8, Y1, Y1
	VSHUFPS  $0xdd, Y1, Y0, Y2
	VSHUFPS  $0x88, Y1, Y0, Y0
	VPCMPEQD Y7, Y2, Y2
	VPXOR    Y11, Y2, Y2
	VPOR     Y2, Y0, Y0
	VPERMQ   $0xd8, Y0, Y0
	JMP      look

narrow:
	ADDQ   $32, SI
	VPSUBD Y9, Y0, Y0

look:
	VPMINUD    Y10, Y0, Y0
	VPSRLD     $5, Y0, Y1
	VMOVDQA    Y11, Y2
	VPXOR      Y3, Y3, Y3
	VPGATHERDD Y2, (R8)(Y1*4), Y3
	VPANDN     Y12, Y0, Y0        // the shift that makes each bit a sign
	VPSLLVD    Y0, Y3, Y3
	VMOVMSKPS  Y3, AX
	VPMOVZXBD  (R9)(AX*8), Y0
	VPADDD     Y14, Y0, Y0
	VMOVDQU    Y0, (DI)(DX*4)
	POPCNTL    AX, AX
	ADDQ       AX, DX
	VPADDD     Y13, Y14, Y14
	SUBQ       $8, CX
	JGT        eight

	VZEROUPPER
	MOVQ DX, found+56(FP)
	RET

// func whereAVX2(rows *int32, flags *bool, n int, want bool, setBits *[256][8]uint8) (found int)
TEXT ·whereAVX2(SB), NOSPLIT, $0-48
	MOVQ         rows+0(FP), DI
	MOVQ         flags+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVBLZX      want+24(FP), AX
	MOVQ         setBits+32(FP), R9
	XORL         DX, DX        // found
	VMOVD        AX, X0
	VPBROADCASTB X0, X9
	VPCMPEQD     Y13, Y13, Y13
	VPSRLD       $31, Y13, Y13
	VPSLLD       $3, Y13, Y13  // 8
	VPXOR        Y14, Y14, Y14 // the position of the first of the eight

eight:
	VMOVQ     (SI), X0
	VPCMPEQB  X9, X0, X0
	VPMOVMSKB X0, AX
	MOVBLZX   AX, AX
	VPMOVZXBD (R9)(AX*8), Y0
	VPADDD    Y14, Y0, Y0
	VMOVDQU   Y0, (DI)(DX*4)
	POPCNTL   AX, AX
	ADDQ      AX, DX
	VPADDD    Y13, Y14, Y14
	ADDQ      $8, SI
	SUBQ      $8, CX
	JGT       eight

	VZEROUPPER
	MOVQ DX, found+40(FP)
	RET

// func gatherBitsAVX2(rows *[64]int32, set *uint64, words int32) (word uint64)
TEXT ·gatherBitsAVX2(SB), NOSPLIT, $0-32
	MOVQ         rows+0(FP), SI
	MOVQ         set+8(FP), R8
	MOVL         words+16(FP), AX
	ADDL         AX, AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y10       // the halves of words in the set
	VPCMPEQD     Y12, Y12, Y12
	VPSRLD       $27, Y12, Y12 // 31
	XORL         DX, DX
	MOVL         $(7*32), CX

eight:
	VMOVDQU    (SI)(CX*1), Y0
	VPSRLD     $5, Y0, Y1
	VPCMPGTD   Y1, Y10, Y2
	VPXOR      Y3, Y3, Y3
	VPGATHERDD Y2, (R8)(Y1*4), Y3
	VPANDN     Y12, Y0, Y0
	VPSLLVD    Y0, Y3, Y3
	VMOVMSKPS  Y3, AX
	SHLQ       $8, DX
	ORQ        AX, DX
	SUBQ       $32, CX
	JGE        eight

	VZEROUPPER
	MOVQ DX, word+24(FP)
	RET
