/* Sets up each CPU: its descriptor tables, special stacks, features and system call entry. */
#include "x86.h"

#include <arch/percpu.h>
#include <kernel/page.h>
#include <kernel/string.h>

#define CPUID_FEATURES 1
#define CPUID_MORE_FEATURES 7
#define CPUID_EXTENDED 0x80000000
#define CPUID_EXTENDED_FEATURES 0x80000001
#define CPUID_MODEL_NAME 0x80000002
#define CPUID_MODEL_NAME_LEAVES 3

#define MXCSR_DEFAULT_MASK 0xffbf

#define DESCRIPTOR_KERNEL_CODE 0x00af9b000000ffffUL
#define DESCRIPTOR_KERNEL_DATA 0x00cf93000000ffffUL
#define DESCRIPTOR_USER_CODE 0x00affb000000ffffUL
#define DESCRIPTOR_USER_DATA 0x00cff3000000ffffUL
#define DESCRIPTOR_TSS 0x89UL
#define GATE_INTERRUPT 0x8e
#define GATE_USER_CALLABLE 0x60

enum special_stack {
	STACK_NMI,
	STACK_DOUBLE_FAULT,
	STACK_DEBUG
};

struct tss {
	u32 reserved0;
	u64 privileged_stacks[3];
	u64 reserved1;
	u64 special_stacks[7];
	u16 reserved2[5];
	u16 io_bitmap;
} __packed;

struct gate {
	u16 address_low, selector;
	u8 special_stack, type;
	u16 address_middle;
	u32 address_high, reserved;
};

struct table_pointer {
	u16 limit;
	const void *base;
} __packed;

struct cpu_tables {
	u64 gdt[TSS_SELECTOR / sizeof(u64) + 2];
	struct tss tss;
	/* In this order, so that an overflow runs into a stack that is not in use. */
	struct {
		char debug[256];
		char double_fault[8 * KiB];
		char nmi[KERNEL_STACK_SIZE];
	} stacks __aligned(16);
};

_Static_assert(offsetof(struct cpu_local, context) == CPU_CONTEXT, "layout.h");
_Static_assert(offsetof(struct cpu_local, preempt_count) == CPU_PREEMPT_COUNT, "layout.h");
_Static_assert(offsetof(struct cpu_local, pid) == CPU_PID, "layout.h");
_Static_assert(offsetof(struct cpu_local, id) == CPU_ID, "layout.h");
_Static_assert(offsetof(struct cpu_local, task) == CPU_CURRENT, "layout.h");
_Static_assert(offsetof(struct cpu_local, stack_top) == CPU_STACK_TOP, "layout.h");
_Static_assert(offsetof(struct cpu_local, user_rsp) == CPU_USER_RSP, "layout.h");
_Static_assert(offsetof(struct pt_regs, ax) == REGS_RAX, "x86.h");
_Static_assert(offsetof(struct pt_regs, orig_ax) == REGS_ORIG_RAX, "x86.h");
_Static_assert(offsetof(struct pt_regs, ip) == REGS_RIP, "x86.h");
_Static_assert(offsetof(struct pt_regs, flags) == REGS_RFLAGS, "x86.h");
_Static_assert(offsetof(struct pt_regs, sp) == REGS_RSP, "x86.h");
_Static_assert(sizeof(struct tss) == 104 && sizeof(struct gate) == 16, "the CPU's layout");
_Static_assert(offsetof(struct fpu_state, header) == 512 && sizeof(struct fpu_state) == 832,
	       "the CPU's layout");

struct cpu_local cpu_locals[MAX_CPUS] __aligned(PAGE_SIZE); /* vmalloc avoids its TLB slot */
struct cpu_features cpu_features;

static struct cpu_tables cpu_tables[MAX_CPUS];
static struct gate idt[VECTOR_COUNT] __aligned(16);

static void detect_features(void)
{
	struct cpuid vendor = cpuid(0), basic = cpuid(CPUID_FEATURES);
	struct cpuid extended = cpuid(CPUID_EXTENDED_FEATURES);
	u32 more = vendor.eax >= CPUID_MORE_FEATURES ? cpuid(CPUID_MORE_FEATURES).ebx : 0;
	const u32 vendor_words[] = { vendor.ebx, vendor.edx, vendor.ecx };
	struct fpu_state fpu = { 0 };

	cpu_features.hwcap = basic.edx;
	cpu_features.rdrand = basic.ecx & BIT(30);
	cpu_features.smep = more & BIT(7);
	cpu_features.smap = more & BIT(20);
	cpu_features.nx = extended.edx & BIT(20);
	cpu_features.rdtscp = extended.edx & BIT(27);
	cpu_features.x2apic = rdmsr(MSR_APIC_BASE) & APIC_BASE_X2APIC;
	memcpy(cpu_features.vendor, vendor_words, sizeof(vendor_words));

	if (cpuid(CPUID_EXTENDED).eax >= CPUID_MODEL_NAME + CPUID_MODEL_NAME_LEAVES - 1) {
		for (u32 i = 0; i < CPUID_MODEL_NAME_LEAVES; i++) {
			struct cpuid part = cpuid(CPUID_MODEL_NAME + i);

			memcpy(cpu_features.model_name + i * sizeof(part), &part, sizeof(part));
		}
	}

	write_cr4(read_cr4() | CR4_OSFXSR);
	fpu_save(&fpu);
	cpu_features.mxcsr_mask = fpu.mxcsr_mask ? fpu.mxcsr_mask : MXCSR_DEFAULT_MASK;
	/* AVX and XSAVE. Set last, since fpu_save() must not use XSAVE before it is enabled. */
	cpu_features.avx = (basic.ecx & BIT(28)) && (basic.ecx & BIT(26));
}

static void build_idt(void)
{
	for (size_t vector = 0; vector < VECTOR_COUNT; vector++) {
		unsigned long stub = (unsigned long)vector_stubs + vector * VECTOR_STUB_SIZE;

		idt[vector] = (struct gate){
			.address_low = stub,
			.address_middle = stub >> 16,
			.address_high = stub >> 32,
			.selector = KERNEL_CS,
			.type = GATE_INTERRUPT,
		};
	}
	idt[VECTOR_BREAKPOINT].type |= GATE_USER_CALLABLE;
	idt[VECTOR_NMI].special_stack = 1 + STACK_NMI;
	idt[VECTOR_DOUBLE_FAULT].special_stack = 1 + STACK_DOUBLE_FAULT;
	idt[VECTOR_DEBUG].special_stack = 1 + STACK_DEBUG;
}

#define STACK_TOP(stack) ((unsigned long)(stack) + sizeof(stack))

static void load_tables(struct cpu_tables *tables)
{
	const struct table_pointer gdt_pointer = { sizeof(tables->gdt) - 1, tables->gdt };
	const struct table_pointer idt_pointer = { sizeof(idt) - 1, idt };
	unsigned long tss = (unsigned long)&tables->tss;
	u64 *gdt = tables->gdt;

	tables->tss.special_stacks[STACK_NMI] = STACK_TOP(tables->stacks.nmi);
	tables->tss.special_stacks[STACK_DOUBLE_FAULT] = STACK_TOP(tables->stacks.double_fault);
	tables->tss.special_stacks[STACK_DEBUG] = STACK_TOP(tables->stacks.debug);
	tables->tss.io_bitmap = sizeof(struct tss); /* none: user code may use no port */

	gdt[KERNEL_CS / sizeof(u64)] = DESCRIPTOR_KERNEL_CODE;
	gdt[KERNEL_DS / sizeof(u64)] = DESCRIPTOR_KERNEL_DATA;
	gdt[USER_DS / sizeof(u64)] = DESCRIPTOR_USER_DATA;
	gdt[USER_CS / sizeof(u64)] = DESCRIPTOR_USER_CODE;
	gdt[TSS_SELECTOR / sizeof(u64)] = (sizeof(struct tss) - 1) | (tss & 0xffffff) << 16 |
					  DESCRIPTOR_TSS << 40 | (tss >> 24 & 0xff) << 56;
	gdt[TSS_SELECTOR / sizeof(u64) + 1] = tss >> 32;

	/* The boot GDT has the same kernel selectors, so no segment needs reloading. */
	__asm__ volatile("lgdt %0; lidt %1; ltr %w2; lldt %w3"
			 :
			 : "m"(gdt_pointer), "m"(idt_pointer), "r"(TSS_SELECTOR), "r"(0)
			 : "memory");
}

void cpu_init(unsigned int cpu)
{
	cpu_locals[cpu].id = cpu;
	cpu_locals[cpu].preempt_count = 1; /* this becomes an idle task, which is never preempted */
	wrmsr(MSR_GS_BASE, (unsigned long)&cpu_locals[cpu]);
	wrmsr(MSR_KERNEL_GS_BASE, 0);

	if (cpu == 0) {
		detect_features();
		build_idt();
	}
	load_tables(&cpu_tables[cpu]);
	write_cr4(CR4_PAE | CR4_PGE | CR4_OSFXSR | CR4_OSXMMEXCPT |
		  (cpu_features.smep ? CR4_SMEP : 0) | (cpu_features.smap ? CR4_SMAP : 0) |
		  (cpu_features.avx ? CR4_OSXSAVE : 0));
	if (cpu_features.avx)
		__asm__ volatile("xsetbv" : : "c"(0), "a"(XCR0_X87_SSE_AVX), "d"(0));
	if (cpu_features.rdtscp)
		wrmsr(MSR_TSC_AUX, cpu);

	wrmsr(MSR_STAR, (u64)SYSRET_BASE_SELECTOR << 48 | (u64)KERNEL_CS << 32);
	wrmsr(MSR_LSTAR, (unsigned long)syscall_entry);
	wrmsr(MSR_SFMASK,
	      RFLAGS_TF | RFLAGS_IF | RFLAGS_DF | RFLAGS_IOPL | RFLAGS_NT | RFLAGS_RF | RFLAGS_AC);
}

void cpu_set_stack_top(unsigned long top)
{
	unsigned int cpu = cpu_id();

	cpu_locals[cpu].stack_top = top;
	cpu_tables[cpu].tss.privileged_stacks[0] = top;
}

__notrace bool cpu_on_special_stack(unsigned long address, size_t size)
{
	const struct cpu_tables *tables = &cpu_tables[cpu_id()];

	return address - (unsigned long)&tables->stacks <= sizeof(tables->stacks) - size;
}
