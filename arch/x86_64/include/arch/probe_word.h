/* Using cpu_local's `probe_word`, in one instruction. An interrupt leaves it as it found it. */
#ifndef ARCH_PROBE_WORD_H
#define ARCH_PROBE_WORD_H

#include <arch/percpu.h>

#define CPU_PROBE_WORD offsetof(struct cpu_local, probe_word)

static inline const void *probe_word(void)
{
	return CPU_LOCAL_READ(const void *, "movq", CPU_PROBE_WORD);
}

static inline bool probe_word_is_set(void)
{
	bool set;

	__asm__ volatile("cmpq $0, %%gs:%c1" : "=@ccne"(set) : "i"(CPU_PROBE_WORD));
	return set;
}

static inline void probe_word_set(const void *value)
{
	__asm__ volatile("movq %0, %%gs:%c1" : : "re"(value), "i"(CPU_PROBE_WORD) : "memory");
}

#endif
