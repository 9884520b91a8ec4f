/* Copies what the boot loader passed, by Multiboot2 or PVH, into boot_info. */
#include "x86.h"

#include <kernel/init.h>
#include <kernel/page.h>
#include <kernel/printk.h>
#include <kernel/serial.h>
#include <kernel/string.h>

#define MEMORY_TYPE_RAM 1

enum multiboot2_tag_type {
	TAG_END = 0,
	TAG_CMDLINE = 1,
	TAG_MODULE = 3,
	TAG_MEMORY_MAP = 6,
	TAG_ACPI_1 = 14,
	TAG_ACPI_2 = 15,
};

struct multiboot2_tag {
	u32 type, size;
	union {
		struct {
			u32 start, end;
		} module;
		struct {
			u32 entry_size, version;
		} map;
	};
};

#define TAG_HEADER_SIZE offsetof(struct multiboot2_tag, module)

/* Both protocols describe memory this way. */
struct memory_entry {
	u64 start, size;
	u32 type, reserved;
};

struct pvh_start_info {
	u32 magic, version, flags, module_count;
	u64 modules, cmdline, rsdp, memory_map;
	u32 memory_entries, reserved;
};

struct pvh_module {
	u64 start, size, cmdline, reserved;
};

struct boot_info boot_info;

static void add_memory(const struct memory_entry *entry)
{
	u64 start = max(entry->start, LOW_MEMORY_END), end = entry->start + entry->size;
	unsigned int count = boot_info.memory_count;

	if (entry->type != MEMORY_TYPE_RAM || start >= end)
		return;
	if (count && boot_info.memory[count - 1].end == start)
		boot_info.memory[count - 1].end = end;
	else if (count < BOOT_MEMORY_RANGES_MAX)
		boot_info.memory[boot_info.memory_count++] = (struct phys_range){ start, end };
}

static void set_cmdline(const char *text)
{
	if (strlcpy(boot_info.cmdline, text, CMDLINE_MAX) >= CMDLINE_MAX)
		pr_warn("The command line is cut to %d bytes", CMDLINE_MAX - 1);
}

/* Both readers return the RSDP, or NULL. */
static const void *read_multiboot2(const char *information)
{
	const char *at = information + TAG_HEADER_SIZE;
	const void *rsdp = NULL;

	for (;;) {
		const struct multiboot2_tag *tag = (const void *)at;

		switch (tag->type) {
		case TAG_END:
			return rsdp;
		case TAG_CMDLINE:
			set_cmdline(at + TAG_HEADER_SIZE);
			break;
		case TAG_MODULE:
			boot_info.initrd =
				(struct phys_range){ tag->module.start, tag->module.end };
			break;
		case TAG_MEMORY_MAP:
			for (u32 i = sizeof(*tag); i < tag->size; i += tag->map.entry_size)
				add_memory((const void *)(at + i));
			break;
		case TAG_ACPI_1:
		case TAG_ACPI_2:
			if (!rsdp || tag->type == TAG_ACPI_2)
				rsdp = at + TAG_HEADER_SIZE;
			break;
		default:
			break;
		}
		at += ALIGN_UP(tag->size, 8);
	}
}

static const void *read_pvh(const struct pvh_start_info *information)
{
	const struct memory_entry *map = phys_to_virt(information->memory_map);
	const struct pvh_module *module = phys_to_virt(information->modules);

	for (u32 i = 0; i < information->memory_entries; i++)
		add_memory(&map[i]);
	if (information->cmdline)
		set_cmdline(phys_to_virt(information->cmdline));
	if (information->module_count)
		boot_info.initrd =
			(struct phys_range){ module->start, module->start + module->size };
	return information->rsdp ? phys_to_virt(information->rsdp) : NULL;
}

void boot_cpu_main(unsigned int loader, u32 information)
{
	const void *rsdp;

	cpu_init(0);
	serial_init();
	if (loader == LOADER_PVH)
		rsdp = read_pvh(phys_to_virt(information));
	else
		rsdp = read_multiboot2(phys_to_virt(information));
	acpi_init(rsdp);
	kernel_main();
}
