/*
 * Each part of the input, up to a `~`, is written to `dynamic_events`, but `+` enables every
 * probe. The events are then enabled, disabled, removed and defined anew from the listing.
 */
#include "tracing.h"

#define KERNEL_STRING_H /* the C library's header stands in for it */
#define snprintf trace_snprintf
#include "../../kernel/bpf/btf/arguments.c" /* NOLINT(bugprone-suspicious-include): follow() */
#include "../../kernel/probes/definition.c" /* NOLINT(bugprone-suspicious-include): probes_init() */
#include "../../kernel/probes/user/user.h"
#include <kernel/path.h>
#include <kernel/symbols.h>

#define WRITES_MAX 6
#define FUNCTION_START 0x1000
#define FUNCTION_SIZE 0x40
#define INSTRUCTION_SIZE 5

/* The kernel that is probed: a few functions, one file, and no module. */
static const char *const functions[] = { "one", "two", "twin", "twin" };
static int attached, files_held;
char _text[1];
struct symbol_set kernel_symbols;

int function_named(struct trace_span name, uintptr_t *entry)
{
	int found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (trace_span_is(name, functions[i]) && !found++)
			*entry = FUNCTION_START + i * FUNCTION_SIZE;
	}
	return found == 1 ? 0 : found ? -EADDRNOTAVAIL : -ENOENT;
}

bool symbol_at(unsigned long address, struct trace_symbol *found)
{
	*found = (struct trace_symbol){ .start = ALIGN_DOWN(address, FUNCTION_SIZE) };
	return lies_in(address, FUNCTION_START, ARRAY_SIZE(functions) * FUNCTION_SIZE);
}

bool symbol_named(const char *name, struct trace_symbol *found)
{
	return !function_named(trace_span_of(name), &found->start);
}

/* It describes: struct node { struct node *next; char *text, bits : 3; } *one(struct node *node);
 */
const struct btf *btf_vmlinux(void)
{
	enum {
		NODE = 1,
		NEXT = 6,
		TEXT = 11,
		BITS = 16,
		ONE = 21
	};
	static const u32 words[][12] = {
		{ 0 },
		{ NODE, 1U << 31 | BTF_KIND_STRUCT << 24 | 3, 24, NEXT, 2, 0, TEXT, 4, 64, BITS, 3,
		  3 << 24 | 130 },
		{ 0, BTF_KIND_PTR << 24, 1 },
		{ 0, BTF_KIND_INT << 24, 1, 8 },
		{ 0, BTF_KIND_PTR << 24, 3 },
		{ 0, BTF_KIND_FUNC_PROTO << 24 | 1, 2, NODE, 2 },
		{ ONE, BTF_KIND_FUNC << 24, 5 },
	};
	static const struct btf_type *types[ARRAY_SIZE(words)];
	static struct btf btf = { NULL, "\0node\0next\0text\0bits\0one", types, 0 };

	for (; btf.count < ARRAY_SIZE(words); btf.count++)
		types[btf.count] = (const struct btf_type *)words[btf.count];
	return &btf;
}

const struct type_source *place_signature(const struct probe_place *place,
					  struct signature *signature)
{
	static const struct type_source source = { find_signature, follow };
	bool is_one = place->kind <= PROBE_FPROBE && place->function.entry == FUNCTION_START;

	return is_one && !find_signature("one", false, signature) ? &source : NULL;
}

int code_probe_aim(struct code_probe *probe, uintptr_t address, bool at_return, const char **cause)
{
	struct trace_symbol symbol;

	*cause = BAD_ADDRESS;
	if (!symbol_at(address, &symbol))
		return -ENOENT;
	probe->entry = address;
	probe->moment = address != symbol.start ? AT_INSTRUCTION : at_return ? AT_RETURN : AT_ENTRY;
	return (address - symbol.start) % (at_return ? FUNCTION_SIZE : INSTRUCTION_SIZE) ? -EINVAL
											 : 0;
}

int code_probe_attach(struct code_probe *probe)
{
	PROMISE(probe->entry && probe->handler);
	attached++;
	return 0;
}

void code_probe_detach(struct code_probe *probe)
{
	PROMISE(probe->entry && attached--);
}

void code_probes_apply(void)
{
}

int user_probe_attach(struct user_probe *probe)
{
	PROMISE(probe->file);
	attached++;
	return 0;
}

void user_probe_detach(struct user_probe *probe)
{
	PROMISE(probe->file && attached--);
}

int path_resolve(struct path_name name, unsigned int flags __maybe_unused, struct path *path)
{
	static struct inode file = { .contents = (struct vm_object *)&files_held };

	path->inode = &file;
	return strncmp(name.kernel, "/bin/", 5) != 0 ? -ENOENT : 0;
}

void path_put(struct path *path __maybe_unused)
{
}

bool vm_object_add_mapping(struct vm_object *object __maybe_unused, bool may_write __maybe_unused)
{
	files_held++;
	return true;
}

void vm_object_remove_mapping(struct vm_object *object __maybe_unused,
			      bool may_write __maybe_unused)
{
	PROMISE(files_held--);
}

const char *cmdline_get(const char *name __maybe_unused)
{
	return NULL;
}

void probe_fire(struct probe_place *place, const struct probe_hit *hit __maybe_unused)
{
	fuzz_fail("%s fired, though nothing ran", place->target);
}

void probe_fire_function(struct code_probe *probe, const struct pt_regs *regs __maybe_unused)
{
	probe_fire(container_of(probe, struct probe_place, function), NULL);
}

trace_function *probe_writer_for(const struct probe_place *place __maybe_unused)
{
	return abort;
}

static char *listing(void)
{
	trace_dynamic_show(fresh_text());
	return strdup(shown());
}

static int store(struct trace_span text)
{
	unsigned failing = port_failing_allocation;
	int was_attached = attached, err;
	char *before, *after;

	port_failing_allocation = 0;
	before = listing();
	port_failing_allocation = failing;
	trace_port_lock();
	err = trace_dynamic_write(text, &error);
	trace_port_unlock();
	port_failing_allocation = 0;
	if (err == -EINVAL && !error.cause && line_names_file(error.command))
		error.cause = "As on Linux, a uprobe with no offset is refused without a cause";
	after = listing();
	PROMISE(!err || (strcmp(before, after) == 0 && attached == was_attached));
	free(before);
	free(after);
	return err;
}

static void enable_all(bool enabled)
{
	trace_for_each(dynamic, trace_dynamics)
		PROMISE(!trace_enable_event(trace_binding_of(instance, &dynamic->event), enabled));
}

/* An event probe holds its event, so it goes first. */
static void remove_all(void)
{
	PROMISE(!trace_dynamic_remove_all(&eprobe_kind, &error));
	PROMISE(!trace_dynamic_remove_all(NULL, &error));
	PROMISE(!attached && !files_held);
}

static void define_anew(void)
{
	char *before = listing(), *after;
	struct trace_span rest = trace_span_of(before);

	remove_all();
	while (!trace_span_empty(rest)) {
		if (store(trace_take_item(&rest, '\n')))
			fuzz_fail("%s is refused: %s", before, error.cause);
	}
	after = listing();
	if (strcmp(before, after) != 0)
		fuzz_fail("%scame back as\n%s", before, after);
	free(before);
	free(after);
}

void fuzz(struct trace_span input)
{
	static bool registered;

	tracing_start();
	PROMISE(registered || !probes_init());
	registered = true;
	for (int i = 0; i < WRITES_MAX && !trace_span_empty(input); i++) {
		struct trace_span text = trace_take_item(&input, '~');

		if (trace_span_is(text, "+"))
			enable_all(true);
		else
			tracing_write(store, text);
	}
	if (trace_dynamics)
		fuzz_accepted();
	trace_for_each(dynamic, trace_dynamics)
		trace_event_show_format(fresh_text(), &dynamic->event);
	enable_all(true);
	enable_all(false);
	define_anew();
	remove_all();
	tracing_stop();
}
