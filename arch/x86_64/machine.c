/* Starting and stopping the machine's CPUs, and turning it off. */
#include "x86.h"

#include <arch/io.h>
#include <arch/machine.h>
#include <arch/traps.h>
#include <kernel/mm.h>
#include <kernel/printk.h>
#include <kernel/recovery.h>
#include <kernel/string.h>
#include <kernel/task.h>

#define STARTUP_RETRY_NS NSEC_PER_MSEC
#define STARTUP_TIMEOUT_NS (60 * NSEC_PER_SEC)
#define STOP_TIMEOUT_NS NSEC_PER_SEC

#define ACPI_SLEEP_TYPE_SHIFT 10
#define ACPI_SLEEP_TYPE 0x1c00
#define ACPI_SLEEP_ENABLE 0x2000
#define RESET_CONTROL_PORT 0xcf9
#define RESET_HARD 0x06
#define QEMU_EXIT_PORT 0xf4 /* isa-debug-exit: QEMU's status becomes 2 * value + 1 */
#define QEMU_EXIT_PANIC 1

#define RDRAND_ATTEMPTS 10

/* For boot.S. */
phys_addr_t other_cpu_page_table;
unsigned long other_cpu_stacks[APIC_ID_COUNT];

static cpumask_t cpus_to_stop; /* atomic */

void arch_init(void)
{
	apic_init();
	clock_init();
	pr_info("CPU: %s, %lu MHz, %u present;%s%s%s", cpu_features.model_name,
		tsc_clock.hz / 1000000, cpu_count, cpu_features.nx ? " NX" : "",
		cpu_features.smep ? " SMEP" : "", cpu_features.smap ? " SMAP" : "");
}

static void check_tsc_in_step(void)
{
	static u64 latest; /* atomic: the last reading of any CPU, which none may be behind */
	u64 seen = __atomic_exchange_n(&latest, rdtsc(), __ATOMIC_SEQ_CST);

	cpuid(0); /* or the next reading could be taken before the exchange */
	if (rdtsc() < seen)
		panic("the CPUs' time stamp counters are out of step: boot with one CPU");
}

void other_cpu_main(void)
{
	unsigned int cpu = 0;

	for (u8 apic_id = cpu_apic_id(); acpi.apic_ids[cpu] != apic_id;)
		cpu++;
	cpu_init(cpu);
	apic_init_cpu();
	check_tsc_in_step();
	smp_mark_online();
	sched_idle_loop();
}

/* The CPUs start all at once. One that is running ignores a further start-up IPI. */
void arch_start_other_cpus(void)
{
	cpumask_t all = CPU_BIT(cpu_count) - 1;
	u64 deadline = clock_ns() + STARTUP_TIMEOUT_NS;

	memcpy(phys_to_virt(AP_TRAMPOLINE_ADDRESS), trampoline_start,
	       trampoline_end - trampoline_start);
	other_cpu_page_table = mm_kernel_root();
	for (unsigned int cpu = 1; cpu < cpu_count; cpu++) {
		other_cpu_stacks[acpi.apic_ids[cpu]] =
			(unsigned long)task_regs(sched_idle_task(cpu));
		apic_send_init(cpu);
	}

	check_tsc_in_step();
	while (cpus_online() != all) {
		u64 retry = clock_ns() + STARTUP_RETRY_NS;

		if (retry > deadline)
			panic("CPUs %#x did not start", all & ~cpus_online());
		for_each_cpu(cpu) {
			if (!(cpus_online() & CPU_BIT(cpu)))
				apic_send_startup(cpu, AP_TRAMPOLINE_ADDRESS);
		}
		while (cpus_online() != all && clock_ns() < retry)
			cpu_relax();
	}
	check_tsc_in_step();
}

void arch_enter_idle(void)
{
	__asm__ volatile("mov %0, %%rsp; xor %%ebp, %%ebp; call sched_idle_loop"
			 :
			 : "r"(task_regs(current))
			 : "memory");
	__builtin_unreachable();
}

/* Whether this CPU has been asked to stop. If so, it is marked as stopped. */
__notrace bool machine_is_stopping(void)
{
	cpumask_t self = CPU_BIT(cpu_id());

	return (READ_ONCE(cpus_to_stop) & self) &&
	       (__atomic_fetch_and(&cpus_to_stop, ~self, __ATOMIC_SEQ_CST) & self);
}

void machine_stop_other_cpus(void)
{
	cpumask_t others = cpus_online() & ~CPU_BIT(cpu_id());
	u64 deadline = clock_ns() + STOP_TIMEOUT_NS;

	__atomic_store_n(&cpus_to_stop, others, __ATOMIC_SEQ_CST);
	for_each_cpu(cpu) {
		if (others & CPU_BIT(cpu))
			nmi_send(cpu);
	}
	/* A CPU that is stuck in an NMI never answers. */
	while (READ_ONCE(cpus_to_stop) && clock_ns() < deadline)
		cpu_relax();
}

/* The register's other bits must be preserved. */
static void enter_sleep_state(u16 port, u8 type)
{
	u16 control = inw(port) & ~ACPI_SLEEP_TYPE;

	outw(port, control | (type << ACPI_SLEEP_TYPE_SHIFT & ACPI_SLEEP_TYPE) | ACPI_SLEEP_ENABLE);
}

void machine_power_off(void)
{
	if (!acpi.can_power_off)
		panic("cannot power off: the ACPI tables have no _S5 that is made of constants");
	recovery_note_shutdown();
	for (size_t i = 0; i < ARRAY_SIZE(acpi.control_ports) && acpi.control_ports[i]; i++)
		enter_sleep_state(acpi.control_ports[i], acpi.power_off_types[i]);
	cpu_halt_forever();
}

void machine_restart(void)
{
	recovery_note_shutdown();
	outb(RESET_CONTROL_PORT, RESET_HARD);
	cpu_halt_forever();
}

/* With an empty IDT, neither the exception nor the faults that follow from it can be delivered. */
void machine_triple_fault(void)
{
	static const u8 empty_idt_pointer[sizeof(u16) + sizeof(u64)];

	raw_irq_disable();
	__asm__ volatile("lidt %0; ud2" : : "m"(empty_idt_pointer));
	__builtin_unreachable();
}

void machine_fail(void)
{
	outb(QEMU_EXIT_PORT, QEMU_EXIT_PANIC);
	machine_restart();
}

u64 arch_random(void)
{
	for (int i = 0; cpu_features.rdrand && i < RDRAND_ATTEMPTS; i++) {
		bool valid;
		u64 value;

		__asm__ volatile("rdrand %0" : "=r"(value), "=@ccc"(valid));
		if (valid)
			return value;
	}
	return 0;
}
