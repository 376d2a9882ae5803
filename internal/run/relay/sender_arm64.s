#include "textflag.h"

// Called by the kernel, with the signal in R0 and its siginfo in R1.
TEXT recordSender<>(SB), NOSPLIT|NOFRAME, $0
	MOVW 8(R1), R9 // si_code
	MOVD $·lastCodes(SB), R10
	MOVW R9, (R10)(R0<<2)
	MOVD ·goHandler(SB), R10
	JMP  (R10)

TEXT ·recordSenderAddress(SB), NOSPLIT, $0-8
	MOVD $recordSender<>(SB), R0
	MOVD R0, ret+0(FP)
	RET
