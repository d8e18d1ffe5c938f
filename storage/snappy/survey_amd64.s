#include "go_asm.h"
#include "textflag.h"

#define SPLAT(byte, x, y) \
	MOVL         $(byte), AX; \
	VMOVD        AX, x;       \
	VPBROADCASTB x, y

// AT_MOST sets the bytes of out in which a is at most b.
#define AT_MOST(a, b, out) \
	VPMINUB  a, b, out; \
	VPCMPEQB a, out, out

// CHAIN adds to each of the first sizes, of at most 16, the second size that lies that far on, for the bytes up to n.
// The sum is 0 if the second is. A shuffle gives 0 for an index with its high bit set.
#define CHAIN(first, second, sum, n, again) \
	XORL    CX, CX;                   \
again:                                \
	VMOVDQU first(DI)(CX*1), Y0;      \
	VPADDB  Y0, Y14, Y1;              \
	VPADDB  Y0, Y15, Y2;              \
	VMOVDQU second(DI)(CX*1), Y3;     \
	VMOVDQU (second+16)(DI)(CX*1), Y4; \
	VPSHUFB Y1, Y3, Y3;               \
	VPSHUFB Y2, Y4, Y4;               \
	VPOR    Y3, Y4, Y3;               \
	VPADDB  Y0, Y3, Y0;               \
	VPSIGNB Y3, Y0, Y0;               \
	VMOVDQU Y0, sum(DI)(CX*1);        \
	ADDL    $32, CX;                  \
	CMPL    CX, $(n);                 \
	JB      again

// The places 0 to 15 plus 0x70, so that those from 16 on have the high bit; and less 16, so that those below it do.
DATA places<>+0(SB)/8, $0x7776757473727170
DATA places<>+8(SB)/8, $0x7f7e7d7c7b7a7978
DATA places<>+16(SB)/8, $0xf7f6f5f4f3f2f1f0
DATA places<>+24(SB)/8, $0xfffefdfcfbfaf9f8
GLOBL places<>(SB), RODATA|NOPTR, $32

// func takeSurvey(v *survey, src *[surveyed]byte)
TEXT ·takeSurvey(SB), NOSPLIT, $0-16
	MOVQ  v+0(FP), DI
	MOVQ  src+8(FP), SI
	VPXOR Y8, Y8, Y8
	SPLAT(1, X9, Y9)
	SPLAT(2, X10, Y10)
	SPLAT(3, X11, Y11)
	SPLAT(4, X12, Y12)
	SPLAT(7, X13, Y13)
	SPLAT(63, X14, Y14)
	SPLAT(const_maxLiteral, X15, Y15)
	XORL  CX, CX

	PCALIGN $32
elements:
	VMOVDQU (SI)(CX*1), Y0
	VPAND   Y11, Y0, Y1    // the kind
	VPSRLW  $2, Y0, Y2
	VPAND   Y14, Y2, Y3
	VPADDB  Y9, Y3, Y3     // the length, unless it is a copy1

	AT_MOST(Y3, Y15, Y4)
	VPCMPEQB Y8, Y1, Y5
	VPAND    Y5, Y4, Y4
	VPAND    Y3, Y4, Y5
	VMOVDQU  Y5, survey_literalLength(DI)(CX*1)
	VPSUBB   Y4, Y5, Y5
	VMOVDQU  Y5, survey_literalSize(DI)(CX*1)

	VPCMPEQB  Y9, Y1, Y4             // a copy1
	VPAND     Y13, Y2, Y2
	VPADDB    Y12, Y2, Y2
	VPBLENDVB Y4, Y2, Y3, Y3
	VMOVDQU   Y3, survey_copyLength(DI)(CX*1)
	VPSRLW    $5, Y0, Y0
	VPAND     Y13, Y0, Y0
	VMOVDQU   2(SI)(CX*1), Y2
	VPBLENDVB Y4, Y0, Y2, Y2         // the offset's high byte
	VMOVDQU   1(SI)(CX*1), Y0        // and its low

	VPUNPCKLBW Y2, Y0, Y5
	VPUNPCKHBW Y2, Y0, Y6
	VPERM2I128 $0x20, Y6, Y5, Y7
	VPERM2I128 $0x31, Y6, Y5, Y6
	VMOVDQU    Y7, survey_offset(DI)(CX*2)
	VMOVDQU    Y6, (survey_offset+32)(DI)(CX*2)

	AT_MOST(Y3, Y0, Y5)
	VPOR     Y2, Y5, Y5
	VPCMPEQB Y8, Y5, Y5                    // it overlaps itself
	VPCMPEQB Y10, Y1, Y6
	VPOR     Y4, Y6, Y6
	VPANDN   Y6, Y5, Y6
	VPADDB   Y9, Y1, Y1
	VPAND    Y6, Y1, Y1
	VMOVDQU  Y1, survey_copySize(DI)(CX*1)

	ADDL $32, CX
	CMPL CX, $(const_stretch+64)
	JB   elements

	VBROADCASTI128 places<>+0(SB), Y14
	VBROADCASTI128 places<>+16(SB), Y15
	CHAIN(survey_literalSize, survey_copySize, survey_unitSize, const_stretch+32, units)
	CHAIN(survey_unitSize, survey_unitSize, survey_twoUnitsSize, const_stretch, twos)
	VZEROUPPER
	RET

// UNIT writes the unit at that place of the stretch. It leaves a copy's length in CX and its source in DX, for LONG.
#define UNIT(at, long, back) \
	MOVBLZX survey_literalSize(R11)(at*1), AX;   \
	MOVBLZX survey_literalLength(R11)(at*1), CX; \
	VMOVDQU 1(SI)(at*1), X0;                     \
	VMOVDQU X0, (DI);                            \
	ADDQ    at, AX;                              \
	ADDQ    CX, DI;                              \
	MOVWLZX survey_offset(R11)(AX*2), BX;        \
	MOVBLZX survey_copyLength(R11)(AX*1), CX;    \
	MOVQ    DI, DX;                              \
	SUBQ    BX, DX;                              \
	CMPQ    DX, R8;                              \
	JLT     damaged;                             \
	VMOVDQU (DX), X0;                            \
	CMPL    CX, $16;                             \
	JA      long;                                \
back:                                            \
	VMOVDQU X0, (DI);                            \
	ADDQ    CX, DI

#define LONG(long, back) \
long:                    \
	VMOVDQU 16(DX), X1;  \
	VMOVDQU 32(DX), X2;  \
	VMOVDQU 48(DX), X3;  \
	VMOVDQU X1, 16(DI);  \
	VMOVDQU X2, 32(DI);  \
	VMOVDQU X3, 48(DI);  \
	JMP     back

// func decodeUnits(dst []byte, d int, v *survey, src *[surveyed]byte, at int) (nextD, nextAt int)
TEXT ·decodeUnits(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), R8
	MOVQ dst_len+8(FP), R10
	LEAQ -const_unitsRoom(R8)(R10*1), R10
	MOVQ d+24(FP), DI
	ADDQ R8, DI
	MOVQ v+32(FP), R11
	MOVQ src+40(FP), SI
	MOVQ at+48(FP), R9

	PCALIGN $32
two:
	CMPQ    DI, R10
	JGT     done
	MOVBLZX survey_twoUnitsSize(R11)(R9*1), R12
	MOVBLZX survey_unitSize(R11)(R9*1), R13
	TESTL   R12, R12
	JEQ     one
	ADDQ    R9, R13
	UNIT(R9, long1, back1)
	ADDQ    R12, R9
	UNIT(R13, long2, back2)
	JMP     two

one:
	CMPQ  R9, $const_stretch
	JGE   done
	TESTL R13, R13
	JEQ   done
	UNIT(R9, long3, back3)
	ADDQ  R13, R9

done:
	SUBQ R8, DI
	MOVQ DI, nextD+56(FP)
	MOVQ R9, nextAt+64(FP)
	RET

damaged:
	LEAQ -1(R8), DI
	JMP  done

	LONG(long1, back1)
	LONG(long2, back2)
	LONG(long3, back3)
