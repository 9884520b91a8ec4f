/* Processor instructions, control bits and features. */
#ifndef ARCH_CPU_H
#define ARCH_CPU_H

#define RFLAGS_FIXED 0x2
#define RFLAGS_TF 0x100
#define RFLAGS_IF 0x200
#define RFLAGS_DF 0x400
#define RFLAGS_IOPL 0x3000
#define RFLAGS_NT 0x4000
#define RFLAGS_RF 0x10000
#define RFLAGS_AC 0x40000
#define RFLAGS_ARITHMETIC 0x8d5 /* CF, PF, AF, ZF, SF, OF */

#define CR0_PE 0x1
#define CR0_MP 0x2
#define CR0_NE 0x20
#define CR0_WP 0x10000
#define CR0_PG 0x80000000

#define CR4_PAE 0x20
#define CR4_PGE 0x80
#define CR4_OSFXSR 0x200
#define CR4_OSXMMEXCPT 0x400
#define CR4_OSXSAVE 0x40000
#define CR4_SMEP 0x100000
#define CR4_SMAP 0x200000

#define XCR0_X87_SSE 0x3
#define XCR0_X87_SSE_AVX 0x7

#define MSR_APIC_BASE 0x1b
#define MSR_EFER 0xc0000080
#define MSR_STAR 0xc0000081
#define MSR_LSTAR 0xc0000082
#define MSR_SFMASK 0xc0000084
#define MSR_FS_BASE 0xc0000100
#define MSR_GS_BASE 0xc0000101
#define MSR_KERNEL_GS_BASE 0xc0000102
#define MSR_TSC_AUX 0xc0000103

#define APIC_BASE_X2APIC 0x400
#define APIC_BASE_ENABLED 0x800

#define EFER_SCE 0x1
#define EFER_LME 0x100
#define EFER_NXE 0x800

#ifndef __ASSEMBLER__

#include <arch/site.h>
#include <kernel/compiler.h>

/* Immutable once the boot CPU has set itself up, which is before mm_init(). */
struct cpu_features {
	bool nx, smep, smap, rdrand, rdtscp, avx;
	bool x2apic; /* Firmware left it on, and may have locked it: the APIC's registers are MSRs.
		      */
	u32 hwcap;   /* CPUID.1:EDX, for AT_HWCAP */
	u32 mxcsr_mask; /* the MXCSR bits that may be set */
	char vendor[13];
	char model_name[49];
};

extern struct cpu_features cpu_features;

struct cpuid {
	u32 eax, ebx, ecx, edx;
};

/* Also a serialising instruction. */
static inline struct cpuid cpuid_part(u32 leaf, u32 part)
{
	struct cpuid r;

	__asm__ volatile("cpuid"
			 : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx)
			 : "a"(leaf), "c"(part)
			 : "memory");
	return r;
}

static inline struct cpuid cpuid(u32 leaf)
{
	return cpuid_part(leaf, 0);
}

static inline u64 rdtsc(void)
{
	return __builtin_ia32_rdtsc();
}

static inline u64 rdmsr(u32 msr)
{
	u32 low, high;

	__asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr));
	return (u64)high << 32 | low;
}

static inline void wrmsr(u32 msr, u64 value)
{
	__asm__ volatile("wrmsr" : : "c"(msr), "a"((u32)value), "d"((u32)(value >> 32)) : "memory");
}

#define DEFINE_CONTROL_REGISTER(name)                                           \
	static inline unsigned long read_##name(void)                           \
	{                                                                       \
		unsigned long value;                                            \
		__asm__ volatile("mov %%" #name ", %0" : "=r"(value));          \
		return value;                                                   \
	}                                                                       \
	static inline void write_##name(unsigned long value)                    \
	{                                                                       \
		__asm__ volatile("mov %0, %%" #name : : "r"(value) : "memory"); \
	}

DEFINE_CONTROL_REGISTER(cr2)
DEFINE_CONTROL_REGISTER(cr3)
DEFINE_CONTROL_REGISTER(cr4)
DEFINE_CONTROL_REGISTER(cr8)

static inline void cpu_relax(void)
{
	__asm__ volatile("pause" : : : "memory");
}

/* Called, and returns, with interrupts off. It may return early, but never sleeps through one. */
void cpu_wait_for_interrupt(void);

static inline __attribute__((noreturn)) void cpu_halt_forever(void)
{
	for (;;)
		__asm__ volatile("cli; hlt");
}

/* The raw_ forms have no site. They are for patching, and sections of a few instructions. */
static inline void raw_irq_enable(void)
{
	__asm__ volatile("sti" : : : "memory");
}

static inline void raw_irq_disable(void)
{
	__asm__ volatile("cli" : : : "memory");
}

static inline unsigned long read_rflags(void)
{
	unsigned long flags;

	__asm__ volatile("pushfq; popq %0" : "=r"(flags) : : "memory");
	return flags;
}

static inline bool irqs_disabled(void)
{
	return !(read_rflags() & RFLAGS_IF);
}

/* Turns interrupts off; the result is for raw_irq_restore(). */
static inline unsigned long raw_irq_save(void)
{
	unsigned long flags = read_rflags();

	raw_irq_disable();
	return flags;
}

static inline void raw_irq_restore(unsigned long flags)
{
	if (flags & RFLAGS_IF)
		raw_irq_enable();
}

/* Interrupts have just gone off, if `flags` had them on. */
#define irq_note_off(flags) IRQ_SITE(irq_disable, irq_site_off, flags)

/* They are about to come on; or, with `regs`, may do so by the return from a trap. */
#define irq_note_on(regs) IRQ_SITE(irq_enable, irq_site_on, regs)
#define irq_note_return(regs)                                 \
	({                                                    \
		IRQ_SITE(irq_disable, irq_site_return, regs); \
		irq_note_on(regs);                            \
	})

static __always_inline void irq_enable(void)
{
	irq_note_on(NULL);
	raw_irq_enable();
}

static __always_inline void irq_disable(void)
{
	raw_irq_disable();
	irq_note_off(RFLAGS_IF);
}

static __always_inline unsigned long irq_save(void)
{
	unsigned long flags = raw_irq_save();

	irq_note_off(flags);
	return flags;
}

static __always_inline void irq_restore(unsigned long flags)
{
	if (flags & RFLAGS_IF)
		irq_enable();
}

#endif
#endif
