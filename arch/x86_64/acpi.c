/* What the kernel needs from ACPI's tables: the CPUs, interrupt routes, a timer and power-off. */
#include "x86.h"

#include <kernel/page.h>
#include <kernel/printk.h>
#include <kernel/smp.h>
#include <kernel/string.h>

#define BIOS_AREA_START 0xe0000
#define BIOS_AREA_END 0x100000
#define RSDP_ALIGNMENT 16
#define RSDP_CHECKED_SIZE 20

#define MADT_CPU_ENABLED 0x1
#define MADT_ACTIVE_LOW 0x3
#define MADT_LEVEL_TRIGGERED 0xc

#define AML_BYTE_PREFIX 0x0a
#define AML_PACKAGE 0x12

struct rsdp {
	char signature[8];
	u8 checksum;
	char oem[6];
	u8 revision;
	u32 rsdt, length;
	u64 xsdt;
} __packed;

struct table {
	char signature[4];
	u32 length;
	u8 unused[28];
} __packed;

struct fadt {
	struct table header;
	u32 firmware_control, dsdt;
	u8 unused[20];
	u32 pm1a_control, pm1b_control, pm2_control, pm_timer;
} __packed;

struct madt {
	struct table header;
	u32 lapic_address, flags;
} __packed;

enum madt_entry_type {
	MADT_CPU,
	MADT_IOAPIC,
	MADT_IRQ_OVERRIDE
};

struct madt_entry {
	u8 type, length;
	union {
		struct {
			u8 uid, apic_id;
			u32 flags;
		} __packed cpu;
		struct {
			u8 id, reserved;
			u32 address, first_pin;
		} __packed ioapic;
		struct {
			u8 bus, irq;
			u32 pin;
			u16 flags;
		} __packed override;
	};
} __packed;

struct acpi_info acpi;

static bool checksum_holds(const void *data, size_t length)
{
	const u8 *bytes = data;
	u8 sum = 0;

	while (length--)
		sum += *bytes++;
	return sum == 0;
}

static const struct rsdp *search_bios_area(void)
{
	for (phys_addr_t at = BIOS_AREA_START; at < BIOS_AREA_END; at += RSDP_ALIGNMENT) {
		const struct rsdp *rsdp = phys_to_virt(at);

		if (!memcmp(rsdp->signature, "RSD PTR ", sizeof(rsdp->signature)) &&
		    checksum_holds(rsdp, RSDP_CHECKED_SIZE))
			return rsdp;
	}
	panic("this machine has no ACPI tables");
}

static const struct table *table_at(u64 address)
{
	if (address >= BOOT_MAPPED_GIB * GiB)
		panic("an ACPI table lies above %d GiB", BOOT_MAPPED_GIB);
	return phys_to_virt(address);
}

static const void *find_table(const struct rsdp *rsdp, const char *signature)
{
	bool wide = rsdp->revision >= 2 && rsdp->xsdt;
	const struct table *root = table_at(wide ? rsdp->xsdt : rsdp->rsdt);
	size_t width = wide ? sizeof(u64) : sizeof(u32);

	for (size_t at = sizeof(*root); at + width <= root->length; at += width) {
		const struct table *table;
		u64 address = 0;

		memcpy(&address, (const char *)root + at, width);
		table = table_at(address);
		if (!memcmp(table->signature, signature, sizeof(table->signature)))
			return table;
	}
	panic("this machine has no ACPI table %s", signature);
}

static void add_cpu(u8 apic_id)
{
	if (apic_id == acpi.apic_ids[0])
		return;
	if (cpu_count < MAX_CPUS)
		acpi.apic_ids[cpu_count++] = apic_id;
	else
		pr_warn("Leaving the CPU with APIC id %u off: the limit is %d", apic_id, MAX_CPUS);
}

static void override_irq(u8 irq, u32 pin, u16 flags)
{
	if (irq >= IRQ_COUNT)
		return;
	acpi.irqs[irq].pin = pin;
	acpi.irqs[irq].active_low = (flags & MADT_ACTIVE_LOW) == MADT_ACTIVE_LOW;
	acpi.irqs[irq].level_triggered = (flags & MADT_LEVEL_TRIGGERED) == MADT_LEVEL_TRIGGERED;
}

static void read_madt(const struct madt *madt)
{
	const struct madt_entry *entry;

	acpi.lapic_address = madt->lapic_address;
	acpi.apic_ids[0] = cpu_apic_id();
	for (unsigned int irq = 0; irq < IRQ_COUNT; irq++)
		acpi.irqs[irq].pin = irq;

	for (size_t at = sizeof(*madt); at < madt->header.length; at += entry->length) {
		entry = (const void *)((const char *)madt + at);
		if (!entry->length)
			break;
		if (entry->type == MADT_CPU && (entry->cpu.flags & MADT_CPU_ENABLED))
			add_cpu(entry->cpu.apic_id);
		else if (entry->type == MADT_IOAPIC && entry->ioapic.first_pin == 0)
			acpi.ioapic_address = entry->ioapic.address;
		else if (entry->type == MADT_IRQ_OVERRIDE)
			override_irq(entry->override.irq, entry->override.pin,
				     entry->override.flags);
	}
	if (!acpi.ioapic_address)
		panic("this machine has no I/O APIC");
}

/* Firmware writes Name(_S5, Package { type, ... }) as plain data, so this needs no interpreter. */
static void find_power_off_type(const struct table *dsdt)
{
	static const u8 pattern[] = { '_', 'S', '5', '_', AML_PACKAGE };
	const size_t longest = sizeof(pattern) + 7;
	const u8 *end = (const u8 *)dsdt + dsdt->length;

	for (const u8 *at = (const u8 *)(dsdt + 1); at + longest <= end; at++) {
		if (*at != pattern[0] || memcmp(at, pattern, sizeof(pattern)) != 0)
			continue;
		at += sizeof(pattern);
		at += 1 + (*at >> 6); /* the package's length */
		at++;		      /* its number of elements */
		acpi.power_off_type = *at == AML_BYTE_PREFIX ? at[1] : *at;
		acpi.can_power_off = true;
		return;
	}
}

void acpi_init(const void *rsdp)
{
	const struct fadt *fadt;

	if (!rsdp)
		rsdp = search_bios_area();
	read_madt(find_table(rsdp, "APIC"));
	fadt = find_table(rsdp, "FACP");
	acpi.timer_port = fadt->pm_timer;
	acpi.control_port = fadt->pm1a_control;
	if (!acpi.timer_port)
		panic("this machine has no ACPI timer");
	find_power_off_type(table_at(fadt->dsdt));
}
