/* The BPF instruction set, from RFC 9669. */
#ifndef UAPI_BPF_INSN_H
#define UAPI_BPF_INSN_H

#include <stdint.h>

struct bpf_insn {
	uint8_t code;
	uint8_t dst : 4, src : 4;
	int16_t offset;
	int32_t imm;
};

_Static_assert(sizeof(struct bpf_insn) == 8, "one instruction slot");

/* r0 is the result, r1 to r5 are arguments, r6 to r9 outlast calls, and r10 is the frame. */
#define BPF_REGISTERS 11
#define BPF_FRAME_POINTER 10
#define BPF_ARGUMENTS 5

#define BPF_CLASS(code) ((code)&0x07)
#define BPF_LD 0x00
#define BPF_LDX 0x01
#define BPF_ST 0x02
#define BPF_STX 0x03
#define BPF_ALU 0x04
#define BPF_JMP 0x05
#define BPF_JMP32 0x06
#define BPF_ALU64 0x07

/* Arithmetic and jumps. The source is the immediate, or a register. */
#define BPF_SOURCE(code) ((code)&0x08)
#define BPF_K 0x00
#define BPF_X 0x08

#define BPF_OP(code) ((code)&0xf0)
#define BPF_ADD 0x00
#define BPF_SUB 0x10
#define BPF_MUL 0x20
#define BPF_DIV 0x30 /* signed if the offset is 1 */
#define BPF_OR 0x40
#define BPF_AND 0x50
#define BPF_LSH 0x60
#define BPF_RSH 0x70
#define BPF_NEG 0x80
#define BPF_MOD 0x90 /* the same */
#define BPF_XOR 0xa0
#define BPF_MOV 0xb0 /* extends the sign of as many bits as the offset says */
#define BPF_ARSH 0xc0
#define BPF_END 0xd0

#define BPF_JA 0x00
#define BPF_JEQ 0x10
#define BPF_JGT 0x20
#define BPF_JGE 0x30
#define BPF_JSET 0x40
#define BPF_JNE 0x50
#define BPF_JSGT 0x60
#define BPF_JSGE 0x70
#define BPF_CALL 0x80
#define BPF_EXIT 0x90
#define BPF_JLT 0xa0
#define BPF_JLE 0xb0
#define BPF_JSLT 0xc0
#define BPF_JSLE 0xd0

/* Loads and stores. */
#define BPF_SIZE(code) ((code)&0x18)
#define BPF_W 0x00
#define BPF_H 0x08
#define BPF_B 0x10
#define BPF_DW 0x18

#define BPF_MODE(code) ((code)&0xe0)
#define BPF_IMM 0x00
#define BPF_MEM 0x60
#define BPF_MEMSX 0x80
#define BPF_ATOMIC 0xc0

/* An atomic operation is in the immediate: one of these, or ADD, OR, AND or XOR. */
#define BPF_FETCH 0x01
#define BPF_XCHG (0xe0 | BPF_FETCH)
#define BPF_CMPXCHG (0xf0 | BPF_FETCH)

/* It takes two slots. Its source register says what it loads. */
#define BPF_LD_IMM64 (BPF_LD | BPF_IMM | BPF_DW)
#define BPF_PSEUDO_MAP_FD 1
#define BPF_PSEUDO_MAP_VALUE 2
#define BPF_PSEUDO_FUNC 4
#define BPF_PSEUDO_MAP_IDX 5
#define BPF_PSEUDO_MAP_IDX_VALUE 6

/* In a call's source register: the callee is one of the program's own functions. */
#define BPF_PSEUDO_CALL 1

static inline unsigned int bpf_access_size(uint8_t code)
{
	return BPF_SIZE(code) == BPF_DW ? 8 : 4U >> (BPF_SIZE(code) >> 3);
}

#endif
