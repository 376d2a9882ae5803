#include "textflag.h"

// Called by the kernel, with the signal in DI and its siginfo in SI.
TEXT recordSender<>(SB), NOSPLIT|NOFRAME, $0
	MOVL 8(SI), R10 // si_code
	LEAQ ·lastCodes(SB), R11
	MOVL R10, (R11)(DI*4)
	MOVQ ·goHandler(SB), R11
	JMP  R11

TEXT ·recordSenderAddress(SB), NOSPLIT, $0-8
	LEAQ recordSender<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
