/*
 * An input that starts as an ELF file does is linked as a module, up to where its code would run.
 * Any other is the text of parameters, for a module that has every kind.
 */
#include "../../kernel/module/parameters.h"
#include "fuzz.h"
#include <arch/paging.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/vmalloc.h>
#include <sanitizer/asan_interface.h>
#include <trace/tracepoint.h>
#include <uapi/elf_object.h>

#define CODE_SPACE (256 * KiB)
#define ELEMENTS 3

const char module_vermagic[] = "fuzz";
struct mutex module_list_lock;
TRACE_LIST_TRACEPOINT(first, NULL, );

/* One other module is loaded. Like the kernel's image, all of this is in reach of 32 bits. */
static const struct exported_symbol neighbour_exports[] = { { "neighbour", module_vermagic,
							      false } };
static struct loaded_module neighbour = { .module = { .name = "neighbour" },
					  .exports = neighbour_exports,
					  .exports_end = neighbour_exports + 1 };
struct loaded_module *modules = &neighbour;
static char code_space[CODE_SPACE] __aligned(PAGE_SIZE);
static size_t code_size;

void *vmalloc_code(size_t size)
{
	PROMISE(!code_size && size % PAGE_SIZE == 0);
	if (!size || size > CODE_SPACE)
		return NULL;
	ASAN_POISON_MEMORY_REGION(code_space, CODE_SPACE);
	ASAN_UNPOISON_MEMORY_REGION(code_space, size);
	code_size = size;
	return memset(code_space, 0, size);
}

void vmalloc_protect(void *start, size_t size, unsigned int mapping)
{
	size_t offset = (char *)start - code_space;

	PROMISE(offset % PAGE_SIZE == 0 && size % PAGE_SIZE == 0 && offset + size <= code_size);
	PROMISE(!(mapping & MAPPING_WRITE));
}

void vfree_code(void *ptr)
{
	PROMISE(ptr == code_space && code_size);
	code_size = 0;
}

/* The kernel exports all but the names that start so. */
const struct exported_symbol *kernel_export_named(const char *name)
{
	static struct exported_symbol symbol = { "", module_vermagic, false };
	struct trace_span rest = trace_span_of(name);

	symbol.gpl_only = trace_take(&rest, "trace");
	return trace_take(&rest, "n") || trace_take(&rest, "__tracepoint_") ? NULL : &symbol;
}

struct loaded_module *module_named(const char *name)
{
	return strcmp(name, neighbour.module.name) == 0 ? &neighbour : NULL;
}

bool module_needs(const struct loaded_module *user, const struct loaded_module *owner)
{
	return user->needs && user->needs->owner == owner;
}

bool try_module_get(struct module *module)
{
	return ++module->uses;
}

void module_put(struct module *module)
{
	module->uses--;
}

int module_refuse(const struct loaded_module *module, int err, const char *format, ...)
{
	va_list arguments;

	PROMISE(err < 0 && strlen(module->module.name) < MODULE_NAME_LEN);
	va_start(arguments, format);
	vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	return err;
}

static void check_symbols(const struct loaded_module *module)
{
	const struct symbol_set *set = &module->symbols;

	for (const struct symbol *each = set->symbols; each < set->symbols + set->count; each++) {
		PROMISE(each == set->symbols || each[-1].address <= each->address);
		PROMISE(module_contains(module, (void *)each->address));
		PROMISE(module_contains(module, (void *)(each->address + each->size - 1)));
		pr_info("%s", set->names + each->name_offset);
	}
	PROMISE(!module->init || module_contains(module, module->init));
	PROMISE(!module->exit || module_contains(module, module->exit));
}

static void link_file(struct trace_span file)
{
	struct loaded_module module = { 0 };
	int err = module_link(&module, file.at, trace_span_length(file));

	/* The kernel frees the file before the module. */
	fuzz_release(file);
	if (!err) {
		fuzz_accepted();
		check_symbols(&module);
	}
	module_unlink(&module);
	PROMISE(!code_size && !neighbour.module.uses);
}

void text_append(struct text *text, const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		PROMISE(((const char *)data)[i]);
	text->length += size;
}

void text_puts(struct text *text, const char *string)
{
	text_append(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text->length += vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
}

static void set_parameters(struct trace_span input)
{
	s8 tiny = 0;
	u16 ports[ELEMENTS] = { 0 };
	s64 wide = 0;
	u32 mask = 0;
	bool flag = false, inverse = false;
	char *name = NULL, *names[ELEMENTS] = { NULL }, buffer[8] = "";
	unsigned int port_count = 0;
	const struct module_parameter parameters[] = {
		{ "tiny", &tiny, .size = sizeof(tiny), .kind = PARAM_SIGNED },
		{ "ports", ports, &port_count, ELEMENTS, sizeof(*ports), .kind = PARAM_UNSIGNED },
		{ "wide", &wide, .size = sizeof(wide), .kind = PARAM_SIGNED },
		{ "bit_mask", &mask, .size = sizeof(mask), .kind = PARAM_HEX },
		{ "flag", &flag, .size = sizeof(flag), .kind = PARAM_BOOL },
		{ "inverse", &inverse, .size = sizeof(inverse), .kind = PARAM_INVERSE_BOOL },
		{ "name", &name, .size = sizeof(name), .kind = PARAM_POINTER },
		{ "names", names, NULL, ELEMENTS, sizeof(*names), .kind = PARAM_POINTER },
		{ "buffer", buffer, .size = sizeof(buffer), .kind = PARAM_STRING },
	};
	struct loaded_module module = { .parameters = parameters,
					.parameters_end = parameters + ARRAY_SIZE(parameters) };
	char *text = trace_span_copy(input);

	if (!module_parameters_set(&module, text) && *text)
		fuzz_accepted();
	trace_port_free(text);
	for (size_t i = 0; i < ARRAY_SIZE(parameters); i++)
		module_parameter_show(&parameters[i], &(struct text){ 0 });
	PROMISE(port_count <= ELEMENTS && !buffer[sizeof(buffer) - 1]);
	module_parameters_free(&module);
}

void fuzz(struct trace_span input)
{
	struct trace_span rest = input;

	if (trace_take(&rest, ELF_MAGIC))
		link_file(fuzz_copy(input));
	else
		set_parameters(input);
}
