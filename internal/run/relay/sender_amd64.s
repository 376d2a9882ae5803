#include "textflag.h"

// Called by the kernel, with the signal in DI and its siginfo in SI.
TEXT recordSender<>(SB), NOSPLIT|NOFRAME, $0
	MOVL 16(SI), R10 // si_pid
	SHLQ $32, R10
	MOVL 8(SI), R11  // si_code
	ORQ  R11, R10
	LEAQ ·lastSenders(SB), R11
	MOVQ R10, (R11)(DI*8)
	MOVQ ·goHandler(SB), R11
	JMP  R11

TEXT ·recordSenderAddress(SB), NOSPLIT, $0-8
	LEAQ recordSender<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
