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

#define ADDRESS_SPACE_IO 1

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

struct generic_address {
	u8 space, unused[3];
	u64 address;
} __packed;

struct fadt {
	struct table header;
	u32 firmware_control, dsdt;
	u8 unused[20];
	u32 pm1a_control, pm1b_control, pm2_control, pm_timer;
	u8 unused_too[60];
	/* Since ACPI 2.0. Each of these that is set overrides its namesake above. */
	u64 x_dsdt;
	struct generic_address x_events[2], x_pm1a_control, x_pm1b_control, x_pm2_control;
	struct generic_address x_pm_timer;
} __packed;

_Static_assert(offsetof(struct fadt, x_dsdt) == 140 && offsetof(struct fadt, x_pm_timer) == 208,
	       "ACPI's layout");

struct madt {
	struct table header;
	u32 lapic_address, flags;
} __packed;

enum madt_entry_type {
	MADT_CPU,
	MADT_IOAPIC,
	MADT_IRQ_OVERRIDE,
	MADT_X2APIC_CPU = 9,
};

struct madt_entry {
	u8 type, length;
	union {
		struct {
			u8 uid, apic_id;
			u32 flags;
		} __packed cpu;
		struct {
			u16 reserved;
			u32 apic_id, flags;
		} __packed x2apic;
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

/* Returns the table with this signature that follows `skipped` others, or NULL. */
static const void *find_table(const struct rsdp *rsdp, const char *signature, unsigned int skipped)
{
	bool wide = rsdp->revision >= 2 && rsdp->xsdt;
	const struct table *root = table_at(wide ? rsdp->xsdt : rsdp->rsdt);
	size_t width = wide ? sizeof(u64) : sizeof(u32);

	for (size_t at = sizeof(*root); at + width <= root->length; at += width) {
		const struct table *table;
		u64 address = 0;

		memcpy(&address, (const char *)root + at, width);
		table = table_at(address);
		if (!memcmp(table->signature, signature, sizeof(table->signature)) && !skipped--)
			return table;
	}
	return NULL;
}

static const struct table *require_table(const struct rsdp *rsdp, const char *signature)
{
	const struct table *table = find_table(rsdp, signature, 0);

	if (!table)
		panic("this machine has no ACPI table %s", signature);
	return table;
}

/* Firmware may list a CPU twice: for its APIC, and for its x2APIC. */
static void add_cpu(u32 apic_id)
{
	for_each_cpu(cpu) {
		if (apic_id == acpi.apic_ids[cpu])
			return;
	}
	if (apic_id >= APIC_ID_COUNT - 1)
		pr_warn("Leaving the CPU with APIC id %u off: the id is too large", apic_id);
	else if (cpu_count < MAX_CPUS)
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
		else if (entry->type == MADT_X2APIC_CPU && (entry->x2apic.flags & MADT_CPU_ENABLED))
			add_cpu(entry->x2apic.apic_id);
		else if (entry->type == MADT_IOAPIC && entry->ioapic.first_pin == 0)
			acpi.ioapic_address = entry->ioapic.address;
		else if (entry->type == MADT_IRQ_OVERRIDE)
			override_irq(entry->override.irq, entry->override.pin,
				     entry->override.flags);
	}
	if (!acpi.ioapic_address)
		panic("this machine has no I/O APIC");
}

static u16 port_of(const struct generic_address *extended, u32 plain)
{
	return extended->space == ADDRESS_SPACE_IO && extended->address ? extended->address : plain;
}

static void find_power_off_types(const struct rsdp *rsdp, const struct table *dsdt)
{
	const struct table *table = dsdt;

	for (unsigned int i = 0; table && !acpi.can_power_off;
	     table = find_table(rsdp, "SSDT", i++))
		acpi.can_power_off =
			aml_find_power_off((const u8 *)(table + 1),
					   (const u8 *)table + table->length, acpi.power_off_types);
}

void acpi_init(const void *rsdp)
{
	const struct table *table;
	struct fadt fadt = { 0 }; /* An older one is shorter. */

	if (!rsdp)
		rsdp = search_bios_area();
	read_madt((const void *)require_table(rsdp, "APIC"));
	table = require_table(rsdp, "FACP");
	memcpy(&fadt, table, min_t(size_t, table->length, sizeof(fadt)));
	acpi.timer_port = port_of(&fadt.x_pm_timer, fadt.pm_timer);
	acpi.control_ports[0] = port_of(&fadt.x_pm1a_control, fadt.pm1a_control);
	acpi.control_ports[1] = port_of(&fadt.x_pm1b_control, fadt.pm1b_control);
	if (!acpi.timer_port)
		panic("this machine has no ACPI timer");
	find_power_off_types(rsdp, table_at(fadt.x_dsdt ? fadt.x_dsdt : fadt.dsdt));
}
