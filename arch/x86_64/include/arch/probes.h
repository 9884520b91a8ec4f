/* For probes: the registers at a function's entry, and running an instruction out of line. */
#ifndef ARCH_PROBES_H
#define ARCH_PROBES_H

#include <arch/layout.h>
#include <arch/regs.h>
#include <trace/function.h>

#define REGISTER_ARGUMENTS 6
#define REGISTER_OF_RESULT offsetof(struct pt_regs, ax)

/* A wrapper for ftrace_wrap(). The clients inside it find the registers by their `slot`. */
void probe_save_registers(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client);

/* Between lie the entry's own return address, the trampoline's seven words, and its call. */
static inline struct pt_regs *regs_at_entry(uintptr_t *slot)
{
	return (struct pt_regs *)(slot - 9) - 1;
}

/* The trampoline has saved them below the entry's return address and %rbp, wrapper or none. */
static inline void regs_keep_arguments(const uintptr_t *slot, uint64_t *kept)
{
#pragma GCC unroll 6
	for (int i = 0; i < REGISTER_ARGUMENTS; i++)
		kept[i] = slot[-3 - i];
}

static inline void regs_get_arguments(const struct pt_regs *regs, uint64_t *words)
{
	words[0] = regs->di;
	words[1] = regs->si;
	words[2] = regs->dx;
	words[3] = regs->cx;
	words[4] = regs->r8;
	words[5] = regs->r9;
}

/* Those for which register_survives() is false are constants, since a BPF program can read all. */
static inline void regs_at_return(struct pt_regs *regs, const uint64_t *kept, uintptr_t value,
				  uintptr_t *slot)
{
	regs->di = kept[0];
	regs->si = kept[1];
	regs->dx = kept[2];
	regs->cx = kept[3];
	regs->r8 = kept[4];
	regs->r9 = kept[5];
	regs->ax = value;
	regs->ip = *slot;
	regs->sp = (uintptr_t)(slot + 1);
	regs->bx = regs->bp = regs->r10 = regs->r11 = regs->flags = 0;
	regs->r12 = regs->r13 = regs->r14 = regs->r15 = 0;
	regs->orig_ax = NOT_A_SYSCALL;
	regs->cs = KERNEL_CS;
	regs->ss = KERNEL_DS;
}

/* Offsets in struct pt_regs. The first gives -1 for a wrong name; the second counts from 0. */
int register_named(struct trace_span name);
int register_of_argument(unsigned index);

bool register_survives(int offset);

#define DISPLACED_MAX 40 /* bytes */

#define SYSCALL_OPCODE 0x050f
#define SYSCALL_SIZE 2

/* Whether it is one with which compilers start functions that have frames: PUSH %rbp or ENDBR64. */
static inline bool instruction_starts_function(const u8 *bytes)
{
	return *bytes == 0x55 || !__builtin_memcmp(bytes, "\xf3\x0f\x1e\xfa", 4);
}

/* 0 if it is not an instruction. */
size_t instruction_length(const u8 *bytes);

/* Writes code to run at `code_address` in place of the instruction of `address`, if any can. */
bool instruction_displace(const u8 *bytes, uintptr_t address, u8 *code, uintptr_t code_address);

void probe_call_from_trap(struct pt_regs *regs, void (*function)(struct pt_regs *regs));

#endif
