#include "textflag.h"

TEXT ·hypervisorName(SB), NOSPLIT, $0-4
	MOVL $0x40000000, AX
	CPUID
	MOVL BX, ret+0(FP)
	RET
