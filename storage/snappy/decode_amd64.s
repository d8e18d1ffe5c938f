#include "textflag.h"

// Both loops move more bytes than an element has, so they stop this far from either end.
#define MARGIN 72

// SI, R9   the next tag, and the last place for one
// DI, R10  where its bytes go, and the last place for them
// R8       the start of dst
// R11      forms
#define ENTER \
	MOVQ dst_base+0(FP), R8;     \
	MOVQ dst_len+8(FP), R10;     \
	LEAQ -MARGIN(R8)(R10*1), R10; \
	MOVQ d+48(FP), DI;           \
	ADDQ R8, DI;                 \
	MOVQ src_base+24(FP), SI;    \
	MOVQ src_len+32(FP), R9;     \
	LEAQ -MARGIN(SI)(R9*1), R9;  \
	ADDQ s+56(FP), SI;           \
	MOVQ forms+64(FP), R11

#define LEAVE \
	SUBQ R8, DI;              \
	MOVQ DI, nextD+72(FP);    \
	SUBQ src_base+24(FP), SI; \
	MOVQ SI, nextS+80(FP);    \
	RET

#define CHECK_ENDS \
	CMPQ SI, R9;  \
	JGT  done;    \
	CMPQ DI, R10; \
	JGT  done

// FIND takes a tag in AX, the bytes after it in BX, and where its bytes go. It leaves the length in CX and the place
// of a copy's bytes in DX. If the offset, in BX, is below the length, it goes to near.
#define FIND(to, near) \
	ANDL    (R11)(AX*8), BX;  \
	MOVWLZX 4(R11)(AX*8), CX; \
	ADDL    CX, BX;           \
	MOVWLZX 6(R11)(AX*8), CX; \
	CMPL    BX, CX;           \
	JB      near;             \
	MOVQ    to, DX;           \
	SUBQ    BX, DX;           \
	CMPQ    DX, R8;           \
	JLT     done

// func decodeShort(dst, src []byte, d, s int, forms *[256]form) (nextD, nextS int)
TEXT ·decodeShort(SB), NOSPLIT, $0-88
	ENTER
	CHECK_ENDS
	MOVBLZX (SI), AX

	PCALIGN $32
element:
	MOVL 1(SI), BX
	FIND(DI, overlap)

	// Both places for the next tag are loaded, since the time from tag to tag bounds the speed.
	MOVL    AX, R12
	SHRL    $2, R12
	LEAQ    1(SI), R13
	ANDL    $3, AX
	MOVBLZX 2(SI)(R12*1), BX
	LEAQ    2(SI)(R12*1), R12
	LEAQ    (R13)(AX*1), SI
	MOVBLZX (R13)(AX*1), AX
	CMOVLEQ BX, AX
	CMOVQEQ R12, SI
	CMOVQEQ R13, DX

	MOVOU (DX), X0
	MOVOU 16(DX), X1
	CMPL  CX, $32
	JA    long

store:
	MOVOU X0, (DI)
	MOVOU X1, 16(DI)
	ADDQ  CX, DI
	CHECK_ENDS
	JMP   element

long:
	MOVOU 32(DX), X2
	MOVOU 48(DX), X3
	MOVOU X2, 32(DI)
	MOVOU X3, 48(DI)
	JMP   store

	// A copy that overlaps itself repeats its first BX bytes. Each round doubles them, until eight can move at a time.
overlap:
	MOVQ  DI, DX
	SUBQ  BX, DX
	CMPQ  DX, R8
	JLT   done
	TESTL BX, BX
	JEQ   done
	ANDL  $3, AX
	LEAQ  1(SI)(AX*1), SI
	ADDQ  DI, CX

repeat:
	MOVQ (DX), AX
	MOVQ AX, (DI)
	CMPL BX, $8
	JAE  wide
	ADDQ BX, DI
	ADDL BX, BX
	JMP  repeat

wide:
	ADDQ    $8, DX
	ADDQ    $8, DI
	CMPQ    DI, CX
	JLT     repeat
	MOVQ    CX, DI
	MOVBLZX (SI), AX
	CHECK_ENDS
	JMP     element

done:
	LEAVE

// The tags and the offset of a literal of one byte followed by a copy of seven from eight back.
#define STEP_MASK 0xffff00ff
#define STEP      0x080d0000

// func decodeSteps(dst, src []byte, d, s int, forms *[256]form) (nextD, nextS int)
TEXT ·decodeSteps(SB), NOSPLIT, $0-88
	ENTER
	XORL R14, R14 // the other pairs since the last step

pair:
	CHECK_ENDS
	MOVQ  (SI), BX
	TESTB $0xf3, BX // a literal of up to four bytes has none of these bits
	JNE   done
	MOVL  BX, CX
	ANDL  $STEP_MASK, CX
	CMPL  CX, $STEP
	JEQ   ascending

general:
	INCL    R14
	CMPL    R14, $2
	JA      done
	MOVBLZX BX, R12
	LEAL    8(R12)(R12*1), CX // the literal's bits
	SHRL    $2, R12           // its bytes, less one
	SHRQ    $8, BX
	MOVL    BX, (DI)
	SHRQ    CX, BX
	MOVBLZX BX, AX
	SHRL    $8, BX
	LEAQ    1(DI)(R12*1), R13
	FIND(R13, done)
	ANDL    $3, AX
	JEQ     done
	CMPL    CX, $8
	JA      done
	MOVQ    (DX), BX
	MOVQ    BX, (R13)
	LEAQ    (R13)(CX*1), DI
	LEAQ    3(SI)(R12*1), SI
	ADDQ    AX, SI
	JMP     pair

	// Ascending values, such as ids, differ in one byte from the one before. That one is kept in DX:
	// loading what has just been stored in two pieces would stall.
ascending:
	LEAQ -8(DI), CX
	CMPQ CX, R8
	JLT  general
	MOVQ (CX), DX
	XORL R14, R14

	PCALIGN $32
step:
	ANDQ    $-256, DX
	MOVBLZX 1(SI), CX
	ORQ     CX, DX
	MOVQ    DX, (DI)
	ADDQ    $4, SI
	ADDQ    $8, DI
	CHECK_ENDS
	MOVL    (SI), CX
	ANDL    $STEP_MASK, CX
	CMPL    CX, $STEP
	JEQ     step
	JMP     pair

done:
	LEAVE
