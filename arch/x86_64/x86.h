/* What the files of this folder share. */
#ifndef X86_H
#define X86_H

#include <arch/cpu.h>
#include <arch/layout.h>

#define VECTOR_DIVIDE_ERROR 0
#define VECTOR_DEBUG 1
#define VECTOR_NMI 2
#define VECTOR_BREAKPOINT 3
#define VECTOR_INVALID_OPCODE 6
#define VECTOR_DOUBLE_FAULT 8
#define VECTOR_SEGMENT_NOT_PRESENT 11
#define VECTOR_STACK_FAULT 12
#define VECTOR_GENERAL_PROTECTION 13
#define VECTOR_PAGE_FAULT 14
#define VECTOR_X87_ERROR 16
#define VECTOR_ALIGNMENT_CHECK 17
#define VECTOR_SIMD_ERROR 19
#define EXCEPTION_COUNT 32
#define EXCEPTIONS_WITH_ERROR_CODE 0x60227d00 /* one bit for each vector */

#define VECTOR_LEGACY_PIC 0x20 /* masked, but it can still raise spurious interrupts */
#define VECTOR_IRQ_BASE 0x30
#define VECTOR_SCHED 0xe0
#define VECTOR_CALL 0xe1
#define VECTOR_TIMER 0xec
#define VECTOR_HOLD 0xf0 /* alone in the highest priority class, with the next */
#define VECTOR_SPURIOUS 0xff
#define VECTOR_COUNT 256
#define VECTOR_STUB_SIZE 16

#define IRQ_COUNT 16
#define APIC_ID_COUNT 256

#define LOADER_MULTIBOOT2 1
#define LOADER_PVH 2
#define LOADER_NONE 3 /* one of the other CPUs */

/* Offsets in struct pt_regs. */
#define REGS_RAX 80
#define REGS_ORIG_RAX 120
#define REGS_RIP 128
#define REGS_RFLAGS 144
#define REGS_RSP 152

/* The entry code points %rbp at its struct pt_regs with this bit set, for the stack walker. */
#define FRAME_IS_REGS 1

/* With this one, the frame is of a call at a function's entry, so that one's caller comes next. */
#define FRAME_IS_ENTRY 2

#ifdef __ASSEMBLER__
#include "macros.inc"
#else

#include <arch/regs.h>
#include <kernel/compiler.h>

/* Immutable after acpi_init(). */
struct acpi_info {
	u8 apic_ids[MAX_CPUS]; /* by CPU number */
	u64 lapic_address, ioapic_address;
	struct {
		u32 pin;
		bool active_low, level_triggered;
	} irqs[IRQ_COUNT];
	u16 timer_port;
	u16 control_ports[2]; /* PM1a, and PM1b or 0 */
	bool can_power_off;
	u8 power_off_types[2];
};

extern struct acpi_info acpi;

/* `rsdp` is NULL if the loader did not pass it. Sets cpu_count. */
void acpi_init(const void *rsdp);

/* Finds \_S5 in a table's AML, and its sleep types for PM1a and PM1b. */
bool aml_find_power_off(const u8 *aml, const u8 *end, u8 types[2]);

void cpu_init(unsigned int cpu);
void cpu_set_stack_top(unsigned long top);

/* irq.c. Each CPU writes its own counts. */
extern const struct irqaction *irq_handlers[IRQ_COUNT];
extern u32 interrupt_counts[MAX_CPUS][VECTOR_COUNT];

/* What a frame pointer points to. */
struct frame {
	unsigned long next, return_address;
};

/* What switch_stacks() leaves on a stack. */
struct switch_frame {
	unsigned long r15, r14, r13, r12, bx, bp, ip;
};

/* Whether the range lies in one of this CPU's stacks for NMIs, double faults and debug traps. */
bool cpu_on_special_stack(unsigned long address, size_t size);

static inline u8 cpu_apic_id(void)
{
	return cpuid(1).ebx >> 24;
}

void apic_init(void);
void apic_init_cpu(void);
void apic_end_of_interrupt(void);
void apic_send(unsigned int cpu, u8 vector);
void apic_send_init(unsigned int cpu);
void apic_send_startup(unsigned int cpu, unsigned long address);
void apic_timer_start(u32 count);
u32 apic_timer_count(void);
void ioapic_route(unsigned int irq, u8 vector);

void clock_init(void);
u64 rtc_seconds(void); /* since 1970 */

void irq_dispatch(unsigned int vector, struct pt_regs *regs);

extern struct nmi_handler *nmi_handlers; /* atomic */

/* Whether an NMI must be put off because this CPU takes part in a patch. It is then sent again. */
bool text_patch_defers_nmi(void);
bool machine_is_stopping(void);

/* A safe address to return to: IRET and SYSRET fault in the kernel on a non-canonical one. */
unsigned long safe_user_ip(unsigned long ip);
void fpu_reset(void);

/* The state's header must be valid already: XSAVE writes only a few bits of it. */
static inline void fpu_save(struct fpu_state *state)
{
	if (cpu_features.avx)
		__asm__ volatile("xsave64 %0" : "+m"(*state) : "a"(XCR0_X87_SSE_AVX), "d"(0));
	else
		__asm__ volatile("fxsave64 %0" : "+m"(*state));
}

static inline void fpu_load(const struct fpu_state *state)
{
	if (cpu_features.avx)
		__asm__ volatile("xrstor64 %0" : : "m"(*state), "a"(XCR0_X87_SSE_AVX), "d"(0));
	else
		__asm__ volatile("fxrstor64 %0" : : "m"(*state));
}

/* Called from assembly. */
void boot_cpu_main(unsigned int loader, u32 information) __noreturn;
void other_cpu_main(void) __noreturn;
void trap_dispatch(unsigned int vector, unsigned long error_code, struct pt_regs *regs);
void nmi_dispatch(struct pt_regs *regs);
void double_fault(struct pt_regs *regs) __noreturn;
void syscall_leave(long result);
void prepare_user_return(void);

/* Defined in assembly. */
extern const char vector_stubs[], trampoline_start[], trampoline_end[];
extern char boot_stack[];
void syscall_entry(void);
void thread_start(void);
struct task_struct *switch_stacks(struct task_struct *previous, unsigned long *saved_rsp,
				  unsigned long rsp);

#endif
#endif
