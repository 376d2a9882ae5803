#include "textflag.h"

// Called by the kernel, with the signal in R0 and its siginfo in R1.
TEXT recordSender<>(SB), NOSPLIT|NOFRAME, $0
	MOVWU 16(R1), R10 // si_pid
	MOVWU 8(R1), R9   // si_code
	ORR   R10<<32, R9, R9
	MOVD  $·lastSenders(SB), R10
	MOVD  R9, (R10)(R0<<3)
	MOVD  ·goHandler(SB), R10
	JMP   (R10)

TEXT ·recordSenderAddress(SB), NOSPLIT, $0-8
	MOVD $recordSender<>(SB), R0
	MOVD R0, ret+0(FP)
	RET
