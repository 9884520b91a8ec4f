/*
 * What each CPU knows of itself, reached through %gs in one instruction.
 *
 * Only its own CPU writes a struct cpu_local, and each update is a single instruction, so neither
 * an interrupt nor a migration can split one. Other per-CPU data lives in arrays indexed by
 * cpu_id(), under preempt_disable().
 */
#ifndef ARCH_PERCPU_H
#define ARCH_PERCPU_H

#include <arch/layout.h>
#include <kernel/types.h>

struct task_struct;

struct cpu_local {
	/* These eight bytes are laid out as the common fields of a trace record. */
	u16 zero;
	u8 context;
	u8 preempt_count;
	s32 pid;

	u32 id;
	struct task_struct *task;
	unsigned long stack_top; /* of the current task's kernel stack */
	unsigned long user_rsp;	 /* scratch for the system call entry */
	const void *probe_word;	 /* for a probe to say what it is running */
} __attribute__((aligned(64)));

extern struct cpu_local cpu_locals[MAX_CPUS];

#define CPU_LOCAL_READ(type, instruction, offset)                                           \
	({                                                                                  \
		type value_;                                                                \
		__asm__ volatile(instruction " %%gs:%c1, %0" : "=r"(value_) : "i"(offset)); \
		value_;                                                                     \
	})

/* Stable only while preemption or interrupts are off. */
static inline unsigned int cpu_id(void)
{
	unsigned long id;

	__asm__ volatile("movl %%gs:%c1, %k0" : "=r"(id) : "i"(CPU_ID));
	if (id >= MAX_CPUS)
		__builtin_unreachable(); /* so it serves as an index with no widening */
	return id;
}

static inline unsigned int cpu_context(void)
{
	return CPU_LOCAL_READ(u32, "movzbl", CPU_CONTEXT);
}

static inline unsigned int preempt_count(void)
{
	return CPU_LOCAL_READ(u32, "movzbl", CPU_PREEMPT_COUNT);
}

/* context << 16 | preempt_count << 24 | pid << 32: a record's header, less its type. */
static inline u64 cpu_record_header(void)
{
	return CPU_LOCAL_READ(u64, "movq", 0);
}

static inline struct task_struct *cpu_current_task(void)
{
	return CPU_LOCAL_READ(struct task_struct *, "movq", CPU_CURRENT);
}

static inline void cpu_context_set(u8 bits)
{
	__asm__ volatile("orb %0, %%gs:%c1" : : "iq"(bits), "i"(CPU_CONTEXT) : "memory", "cc");
}

static inline void cpu_context_clear(u8 bits)
{
	__asm__ volatile("andb %0, %%gs:%c1"
			 :
			 : "iq"((u8)~bits), "i"(CPU_CONTEXT)
			 : "memory", "cc");
}

static inline void preempt_count_inc(void)
{
	__asm__ volatile("incb %%gs:%c0" : : "i"(CPU_PREEMPT_COUNT) : "memory", "cc");
}

static inline void preempt_count_dec(void)
{
	__asm__ volatile("decb %%gs:%c0" : : "i"(CPU_PREEMPT_COUNT) : "memory", "cc");
}

/* One comparison covers both bytes: a reschedule is due, in a task, with a count of zero. */
static inline bool preempt_due(void)
{
	bool due;

	__asm__ volatile("cmpw %1, %%gs:%c2"
			 : "=@cce"(due)
			 : "i"(CONTEXT_NEED_RESCHED), "i"(CPU_CONTEXT)
			 : "memory");
	return due;
}

#endif
