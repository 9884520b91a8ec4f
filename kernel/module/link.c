/* From a module's file to code that can run: its identity, imports, memory, tables and symbols. */
#include "image.h"
#include "loader.h"
#include <arch/paging.h>
#include <kernel/licence.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/vmalloc.h>
#include <linux/tracepoint.h>
#include <uapi/errno.h>

#define TRACEPOINT_PREFIX "__tracepoint_"
#define SYMBOL_NAMES_MAX BIT(24) /* what struct symbol can index */

static bool is_module_name(const char *name)
{
	size_t length = 0;

	while (trace_is_name_character(name[length]))
		length++;
	return length && length < MODULE_NAME_LEN && !name[length];
}

static int identify(struct loaded_module *module, const struct image *image)
{
	const char *name = image_info(image, "name"), *magic = image_info(image, "vermagic");

	if (!name || !magic || !is_module_name(name))
		return module_refuse(module, -ENOEXEC, "no valid name and version in .modinfo");
	strlcpy(module->module.name, name, sizeof(module->module.name));
	if (strcmp(magic, module_vermagic) != 0)
		return module_refuse(module, -ENOEXEC, "built for kernel '%s', but this is '%s'",
				     magic, module_vermagic);
	if (module_named(name))
		return module_refuse(module, -EEXIST, "already loaded");
	module->gpl_compatible = licence_is_gpl_compatible(image_info(image, "license"));
	return 0;
}

/* The image's tracepoints are all exported. */
static const struct tracepoint *kernel_tracepoint(const char *symbol)
{
	size_t prefix = strlen(TRACEPOINT_PREFIX);

	if (strncmp(symbol, TRACEPOINT_PREFIX, prefix) != 0)
		return NULL;
	for (const struct tracepoint *each = __start___tracepoints; each < __stop___tracepoints;
	     each++) {
		if (!strcmp(each->name, symbol + prefix))
			return each;
	}
	return NULL;
}

/* Its address is NULL if there is none. *owner is NULL unless a module exports it. */
static struct exported_symbol find_export(const char *name, struct loaded_module **owner)
{
	const struct exported_symbol *symbol = kernel_export_named(name);

	*owner = NULL;
	if (symbol)
		return *symbol;
	trace_for_each(module, modules) {
		for (symbol = module->exports; symbol < module->exports_end; symbol++) {
			if (!strcmp(symbol->name, name)) {
				*owner = module;
				return *symbol;
			}
		}
	}
	return (struct exported_symbol){ name, kernel_tracepoint(name), false };
}

static int add_need(struct loaded_module *module, struct loaded_module *owner)
{
	struct module_need *need;

	if (!owner || module_needs(module, owner))
		return 0;
	if (!try_module_get(&owner->module))
		return module_refuse(module, -EBUSY, "%s is going", owner->module.name);
	need = kmalloc(sizeof(*need));
	if (!need) {
		module_put(&owner->module);
		return -ENOMEM;
	}
	*need = (struct module_need){ owner, module->needs };
	module->needs = need;
	return 0;
}

static int import(struct loaded_module *module, const char *name, bool weak, u64 *address)
{
	struct loaded_module *owner;
	struct exported_symbol symbol = find_export(name, &owner);

	if (!strcmp(name, "__this_module")) {
		*address = (u64)&module->module;
		return 0;
	}
	if (!symbol.address && !weak)
		return module_refuse(module, -ENOENT, "Unknown symbol %s", name);
	if (symbol.gpl_only && !module->gpl_compatible)
		return module_refuse(module, -ENOENT, "%s needs a GPL-compatible licence", name);
	*address = (u64)symbol.address;
	return add_need(module, owner);
}

/* Goes on after a refusal, so that the log names every symbol that is missing. */
static int import_all(struct loaded_module *module, const struct image *image, u64 *imports)
{
	int err = 0;

	for (size_t i = 1; i < image->symbol_count; i++) {
		const struct elf_symbol *symbol = &image->symbols[i];

		if (symbol->section == SHN_UNDEF)
			err = import(module, image->symbol_names + symbol->name,
				     symbol->binding == STB_WEAK, &imports[i])
				      ?: err;
	}
	return err;
}

static int place(struct loaded_module *module, struct image *image)
{
	u64 *imports = kcalloc(image->symbol_count + 1, sizeof(*imports));
	int err = imports ? import_all(module, image, imports) : -ENOMEM;
	const char *reason;

	if (!err) {
		module->size = image->part_start[IMAGE_PARTS];
		module->memory = vmalloc_code(module->size);
		err = module->memory ? 0 : -ENOMEM;
	}
	if (!err && (reason = image_place(image, module->memory, (u64)module->memory, imports)))
		err = module_refuse(module, -ENOEXEC, "%s", reason);
	kfree(imports);
	return err;
}

/* A missing section is an empty table. */
static int find_table(const struct loaded_module *module, const struct image *image,
		      const char *name, size_t entry_size, bool is_written, void *start, void *end)
{
	unsigned int number = image_section_named(image, name);
	const struct elf_section *section = &image->sections[number];

	if (!number)
		return 0;
	if (section->size % entry_size || section->type == SHT_NOBITS ||
	    image->section_start[number] % min(entry_size, sizeof(void *)) ||
	    (is_written && image_part_of(section) != IMAGE_VARIABLES))
		return module_refuse(module, -ENOEXEC, "section %s is malformed", name);
	*(char **)start = module->memory + image->section_start[number];
	*(char **)end = *(char **)start + section->size;
	return 0;
}

#define FIND_TABLE(name, table, is_written) \
	find_table(module, image, name, sizeof(*(table)), is_written, &(table), &(table##_end))

static int find_tables(struct loaded_module *module, const struct image *image)
{
	const char *entrances = NULL, *entrances_end = NULL;
	int err = FIND_TABLE("__ksymtab", module->exports, false) ?:
		  FIND_TABLE("__param", module->parameters, false) ?:
		  FIND_TABLE("__tracepoints", module->trace.sections.tracepoints, true) ?:
		  FIND_TABLE("__trace_events", module->trace.sections.events, true) ?:
		  FIND_TABLE("__trace_constants", module->constants, false) ?:
		  FIND_TABLE("__jump_table", module->trace.sections.sites, false) ?:
		  FIND_TABLE("__mcount_loc", module->trace.sections.entries, false) ?:
		  FIND_TABLE("__trace_entrances", entrances, false);

	module->symbols.entrances = (unsigned long)entrances;
	module->symbols.entrances_end = (unsigned long)entrances_end;
	return err;
}

static bool holds_string(const struct loaded_module *module, const char *string)
{
	return module_contains(module, string) &&
	       memchr(string, '\0', module->memory + module->size - string);
}

static int check_exports(const struct loaded_module *module)
{
	struct loaded_module *owner;

	for (const struct exported_symbol *each = module->exports; each < module->exports_end;
	     each++) {
		if (!holds_string(module, each->name))
			return module_refuse(module, -ENOEXEC, "an export has no name");
		if (find_export(each->name, &owner).address)
			return module_refuse(module, -EEXIST, "%s is already exported by %s",
					     each->name, owner ? owner->module.name : "the kernel");
	}
	return 0;
}

static bool is_listed(const struct image *image, const struct elf_symbol *symbol, size_t *offset)
{
	return (symbol->type == STT_FUNC || symbol->type == STT_OBJECT) && symbol->size &&
	       image_symbol_offset(image, symbol, offset);
}

static char letter_of(const struct image *image, const struct elf_symbol *symbol)
{
	const struct elf_section *section = &image->sections[symbol->section];
	const char *letters = symbol->binding == STB_LOCAL ? "trdb" : "TRDB";

	return letters[section->type == SHT_NOBITS ? IMAGE_PARTS : image_part_of(section)];
}

/* Of several names for one address, look-ups find the last: the local one, not its alias. */
static void insert_symbol(struct symbol *symbols, u32 count, struct symbol symbol)
{
	for (; count && symbols[count - 1].address >= symbol.address; count--)
		symbols[count] = symbols[count - 1];
	symbols[count] = symbol;
}

static void note_entry_point(struct loaded_module *module, const char *name, void *address)
{
	if (!strcmp(name, "init_module"))
		module->init = address;
	else if (!strcmp(name, "cleanup_module"))
		module->exit = address;
}

/* One block holds the symbols, and then their names. */
static int keep_symbols(struct loaded_module *module, const struct image *image)
{
	const struct elf_symbol *end = image->symbols + image->symbol_count;
	size_t count = 0, length = 0, offset;
	struct symbol *symbols;
	char *names;

	for (const struct elf_symbol *each = image->symbols; each < end; each++) {
		if (is_listed(image, each, &offset)) {
			count++;
			length += strlen(image->symbol_names + each->name) + 1;
		}
		if (length >= SYMBOL_NAMES_MAX)
			return module_refuse(module, -ENOEXEC, "too many symbols");
	}
	symbols = kmalloc(count * sizeof(*symbols) + length + 1);
	if (!symbols)
		return -ENOMEM;
	names = (char *)&symbols[count];
	module->symbols.symbols = symbols;
	module->symbols.names = names;
	module->symbols.module = module->module.name;
	for (const struct elf_symbol *each = image->symbols; each < end; each++) {
		const char *name = image->symbol_names + each->name;

		if (!is_listed(image, each, &offset))
			continue;
		insert_symbol(symbols, module->symbols.count++,
			      (struct symbol){ .address = (unsigned long)module->memory + offset,
					       .size = each->size,
					       .name_offset = names - module->symbols.names,
					       .type = letter_of(image, each) });
		names += strlcpy(names, name, length) + 1;
		if (letter_of(image, each) == 'T')
			note_entry_point(module, name, module->memory + offset);
	}
	return 0;
}

static void protect(const struct loaded_module *module, const struct image *image)
{
	static const unsigned int rights[] = {
		[IMAGE_CODE] = MAPPING_READ | MAPPING_EXEC, [IMAGE_CONSTANTS] = MAPPING_READ
	};

	for (size_t part = 0; part < ARRAY_SIZE(rights); part++) {
		size_t start = image->part_start[part], end = image->part_start[part + 1];

		if (start < end)
			vmalloc_protect(module->memory + start, end - start, rights[part]);
	}
}

int module_link(struct loaded_module *module, const void *file, size_t size)
{
	struct image *image = kzalloc(sizeof(*image));
	const char *reason;
	int err;

	if (!image)
		return -ENOMEM;
	reason = image_open(image, file, size);
	err = reason ? module_refuse(module, -ENOEXEC, "%s", reason) : identify(module, image);
	if (!err)
		err = place(module, image);
	if (!err)
		err = find_tables(module, image);
	if (!err)
		err = check_exports(module);
	if (!err)
		err = keep_symbols(module, image);
	if (!err)
		protect(module, image);
	kfree(image);
	return err;
}

void module_unlink(struct loaded_module *module)
{
	while (module->needs) {
		struct module_need *need = module->needs;

		module->needs = need->next;
		module_put(&need->owner->module);
		kfree(need);
	}
	kfree(module->symbols.symbols);
	if (module->memory)
		vfree_code(module->memory);
}
