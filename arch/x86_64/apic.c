/* The interrupt controllers: each CPU's local APIC, and the I/O APIC. */
#include "x86.h"

#include <arch/io.h>
#include <arch/traps.h>
#include <kernel/printk.h>
#include <kernel/vmalloc.h>

#define LAPIC_TASK_PRIORITY 0x080
#define LAPIC_END_OF_INTERRUPT 0x0b0
#define LAPIC_SPURIOUS 0x0f0
#define LAPIC_COMMAND 0x300
#define LAPIC_DESTINATION 0x310
#define LAPIC_TIMER 0x320
#define LAPIC_LINT0 0x350
#define LAPIC_LINT1 0x360
#define LAPIC_TIMER_INITIAL 0x380
#define LAPIC_TIMER_CURRENT 0x390
#define LAPIC_TIMER_DIVIDER 0x3e0

#define X2APIC_MSR(offset) (0x800 + (offset) / 16)

#define LAPIC_ENABLED 0x100
#define LAPIC_DIVIDE_BY_16 0x3

/* Bits of commands, local vectors and I/O APIC routes alike. */
#define DELIVER_NMI 0x400
#define DELIVER_INIT 0x500
#define DELIVER_STARTUP 0x600
#define DELIVERY_PENDING 0x1000
#define ACTIVE_LOW 0x2000
#define ASSERT_LEVEL 0x4000
#define LEVEL_TRIGGERED 0x8000
#define MASKED 0x10000
#define DESTINATION_SHIFT 24

#define IOAPIC_SELECT 0x00
#define IOAPIC_WINDOW 0x10
#define IOAPIC_ROUTES 0x10

#define PIC_PRIMARY 0x20
#define PIC_SECONDARY 0xa0
#define PIC_INITIALISE 0x11
#define PIC_CASCADE_IRQ 2
#define PIC_8086_MODE 0x01

static volatile u32 *lapic, *ioapic;

static u32 lapic_read(unsigned int offset)
{
	return cpu_features.x2apic ? rdmsr(X2APIC_MSR(offset)) : lapic[offset / sizeof(u32)];
}

static void lapic_write(unsigned int offset, u32 value)
{
	if (cpu_features.x2apic)
		wrmsr(X2APIC_MSR(offset), value);
	else
		lapic[offset / sizeof(u32)] = value;
}

static void ioapic_write(u32 index, u32 value)
{
	ioapic[IOAPIC_SELECT / sizeof(u32)] = index;
	ioapic[IOAPIC_WINDOW / sizeof(u32)] = value;
}

/* Also moves its vectors, which firmware leaves on top of the exceptions. */
static void mask_legacy_pic(u16 port, u8 vector, u8 cascade)
{
	outb(port, PIC_INITIALISE);
	outb(port + 1, vector);
	outb(port + 1, cascade);
	outb(port + 1, PIC_8086_MODE);
	outb(port + 1, 0xff);
}

void apic_init(void)
{
	mask_legacy_pic(PIC_PRIMARY, VECTOR_LEGACY_PIC, BIT(PIC_CASCADE_IRQ));
	mask_legacy_pic(PIC_SECONDARY, VECTOR_LEGACY_PIC + 8, PIC_CASCADE_IRQ);
	lapic = mmio_map(acpi.lapic_address, PAGE_SIZE);
	ioapic = mmio_map(acpi.ioapic_address, PAGE_SIZE);
	if (!lapic || !ioapic)
		panic("no memory to map the interrupt controllers");
	apic_init_cpu();
}

void apic_init_cpu(void)
{
	if (cpu_features.x2apic)
		wrmsr(MSR_APIC_BASE, rdmsr(MSR_APIC_BASE) | APIC_BASE_ENABLED | APIC_BASE_X2APIC);
	lapic_write(LAPIC_SPURIOUS, LAPIC_ENABLED | VECTOR_SPURIOUS);
	lapic_write(LAPIC_TASK_PRIORITY, 0);
	lapic_write(LAPIC_LINT0, MASKED);
	lapic_write(LAPIC_LINT1, DELIVER_NMI);
	lapic_write(LAPIC_TIMER_DIVIDER, LAPIC_DIVIDE_BY_16);
	lapic_write(LAPIC_TIMER, VECTOR_TIMER);
}

__notrace void apic_end_of_interrupt(void)
{
	lapic_write(LAPIC_END_OF_INTERRUPT, 0);
}

static void send_command_by_memory(unsigned int cpu, u32 command)
{
	unsigned long flags = raw_irq_save();
	/* An NMI may send between another sender's two writes, so restore the destination. */
	u32 interrupted_destination = lapic_read(LAPIC_DESTINATION);

	lapic_write(LAPIC_DESTINATION, (u32)acpi.apic_ids[cpu] << DESTINATION_SHIFT);
	lapic_write(LAPIC_COMMAND, command | ASSERT_LEVEL);
	while (lapic_read(LAPIC_COMMAND) & DELIVERY_PENDING)
		cpu_relax();
	lapic_write(LAPIC_DESTINATION, interrupted_destination);
	raw_irq_restore(flags);
}

static void send_command(unsigned int cpu, u32 command)
{
	if (!cpu_features.x2apic) {
		send_command_by_memory(cpu, command);
		return;
	}
	/* This WRMSR does not wait for earlier stores, which the receiver must see. */
	__asm__ volatile("mfence; lfence" : : : "memory");
	wrmsr(X2APIC_MSR(LAPIC_COMMAND), (u64)acpi.apic_ids[cpu] << 32 | command | ASSERT_LEVEL);
}

__notrace void apic_send(unsigned int cpu, u8 vector)
{
	send_command(cpu, vector);
}

__notrace void nmi_send(unsigned int cpu)
{
	send_command(cpu, DELIVER_NMI);
}

void apic_send_init(unsigned int cpu)
{
	send_command(cpu, DELIVER_INIT);
}

void apic_send_startup(unsigned int cpu, unsigned long address)
{
	send_command(cpu, DELIVER_STARTUP | address >> PAGE_SHIFT);
}

/* The timer counts down once, and interrupts at zero. */
void apic_timer_start(u32 count)
{
	lapic_write(LAPIC_TIMER_INITIAL, count);
}

u32 apic_timer_count(void)
{
	return lapic_read(LAPIC_TIMER_CURRENT);
}

/* Devices interrupt CPU 0. */
void ioapic_route(unsigned int irq, u8 vector)
{
	u32 index = IOAPIC_ROUTES + 2 * acpi.irqs[irq].pin;

	ioapic_write(index + 1, (u32)acpi.apic_ids[0] << DESTINATION_SHIFT);
	ioapic_write(index, vector | (acpi.irqs[irq].active_low ? ACTIVE_LOW : 0) |
				    (acpi.irqs[irq].level_triggered ? LEVEL_TRIGGERED : 0));
}
