#include "textflag.h"

// func suspectAVX2(s *byte, n int, needle string) (at int)
TEXT ·suspectAVX2(SB), NOSPLIT, $0-40
	MOVQ s+0(FP), SI
	MOVQ n+8(FP), CX
	MOVQ needle_base+16(FP), DI
	MOVQ needle_len+24(FP), R9
	MOVQ R9, R8
	SHRQ $1, R8 // the middle byte
	DECQ R9     // the last

	VPBROADCASTB (DI), Y0
	VPBROADCASTB (DI)(R8*1), Y1
	VPBROADCASTB (DI)(R9*1), Y2
	ADDQ         SI, R8
	ADDQ         SI, R9
	XORL         AX, AX

block:
	VPCMPEQB  (SI)(AX*1), Y0, Y3
	VPCMPEQB  (R8)(AX*1), Y1, Y4
	VPCMPEQB  (R9)(AX*1), Y2, Y5
	VPAND     Y3, Y4, Y3
	VPAND     Y3, Y5, Y3
	VPMOVMSKB Y3, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, CX
	JB        block
	JMP       done

found:
	BSFL DX, DX
	ADDQ DX, AX

done:
	VZEROUPPER
	MOVQ AX, at+32(FP)
	RET
