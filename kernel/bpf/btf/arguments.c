/* The names and types of arguments, for probe definitions. Scripts match some of the messages. */
#include <kernel/btf.h>
#include <kernel/debugfs.h>
#include <kernel/string.h>
#include <kernel/type_source.h>

#define ARGUMENT_REGISTERS 6
#define IN_REGISTERS_MAX 16 /* bytes: a larger structure is passed and returned in memory */

/* By the x86_64 calling convention, in which what does not fit the registers takes the stack. */
static void assign_words(const struct btf *btf, struct signature *signature)
{
	u32 registers = btf_size_of(btf, signature->result) > IN_REGISTERS_MAX;
	u32 stack = ARGUMENT_REGISTERS;

	for (u32 i = 0; i < signature->count; i++) {
		long size = btf_size_of(btf, signature->parameters[i].type);
		u32 words = ALIGN_UP(size, sizeof(u64)) / sizeof(u64);
		bool fits = size <= IN_REGISTERS_MAX && registers + words <= ARGUMENT_REGISTERS;
		u32 *used = fits ? &registers : &stack;

		signature->parameters[i].word = *used + 1;
		*used += words;
	}
}

/* A tracepoint's parameters are those of its raw probe, after the first. Each is one word. */
static int find_signature(const char *name, bool of_tracepoint, struct signature *signature)
{
	const struct btf *btf = btf_vmlinux();
	const struct btf_type *prototype;
	char function[128];

	if (!btf)
		return -ENOMEM;
	snprintf(function, sizeof(function), "%s%s", of_tracepoint ? "__trace_raw_probe_" : "",
		 name);
	prototype = btf_prototype(btf, btf_find(btf, BTF_KIND_FUNC, trace_span_of(function)));
	if (!prototype || prototype->vlen > SIGNATURE_PARAMETERS_MAX)
		return -ENOENT;
	*signature = (struct signature){ .result = btf_skip_modifiers(btf, prototype->type) };
	for (u32 i = of_tracepoint; i < prototype->vlen; i++) {
		const struct btf_param *parameter = &BTF_AFTER(prototype, btf_param)[i];

		signature->variadic = !parameter->type;
		if (signature->variadic)
			break;
		signature->parameters[signature->count].name = btf_string(btf, parameter->name_off);
		signature->parameters[signature->count].type = parameter->type;
		signature->parameters[signature->count++].word = i;
	}
	if (!of_tracepoint)
		assign_words(btf, signature);
	return 0;
}

static bool is_character(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf_resolve(btf, id);

	return type->kind == BTF_KIND_INT && type->size == 1 &&
	       !(BTF_AFTER(type, btf_int)->encoding & BTF_INT_BOOL);
}

/* The smallest that holds so many bytes. */
static const char *integer_type(u32 size, bool is_signed)
{
	static const char *const names[][2] = {
		{ "u8", "s8" }, { "u16", "s16" }, { "u32", "s32" }, { "u64", "s64" }
	};

	return names[(size > 1) + (size > 2) + (size > 4)][is_signed];
}

static void describe_end(const struct btf *btf, u32 id, struct typed_path *path)
{
	const struct btf_type *type = btf_resolve(btf, id);

	path->to_text_pointer = type->kind == BTF_KIND_PTR && is_character(btf, type->type);
	path->to_text_array =
		type->kind == BTF_KIND_ARRAY && is_character(btf, BTF_AFTER(type, btf_array)->type);
	if (path->bits)
		path->type = integer_type((path->shift + path->bits + 7) / 8, false);
	else if (type->kind == BTF_KIND_INT || type->kind == BTF_KIND_ENUM64)
		path->type = integer_type(type->size, btf_is_signed(btf, id));
	else
		path->type = type->kind == BTF_KIND_ENUM ? integer_type(type->size, true) : "x64";
}

/* Takes "->" or ".", and gives the id of the structure whose member comes next, or an error. */
static int take_operator(const struct btf *btf, u32 id, struct trace_span *text,
			 struct typed_path *path, struct trace_error *error)
{
	const struct btf_type *type = btf_resolve(btf, id);

	if (trace_take(text, ".")) {
		if (!btf_has_members(type))
			return trace_refuse(error, text->at,
					    "Only a structure or union takes a dot");
		if (!path->reads)
			return trace_refuse(error, text->at,
					    "A structure that is passed by value cannot be read");
		return (int)id;
	}
	if (!trace_take(text, "->"))
		return trace_refuse(error, text->at, "Expected -> or a dot, and a member");
	if (type->kind != BTF_KIND_PTR || !btf_has_members(btf_resolve(btf, type->type)))
		return trace_refuse(error, text->at, "This is not a pointer to union/structure.");
	if (path->reads == TYPED_READS_MAX)
		return trace_refuse(error, text->at, "Too many levels of memory reads");
	path->reads++;
	return (int)type->type;
}

static int follow(u32 type, struct trace_span members, struct typed_path *path,
		  struct trace_error *error)
{
	const struct btf *btf = btf_vmlinux(); /* which a signature has shown to be there */

	*path = (struct typed_path){ 0 };
	while (!trace_span_empty(members)) {
		int parent = take_operator(btf, type, &members, path, error);
		struct trace_span name = trace_take_while(&members, trace_is_name_character);
		struct btf_field field;

		if (parent < 0)
			return parent;
		if (!btf_field_named(btf, parent, name, &field))
			return trace_fail(error, ENOENT, name.at, "This field is not found.");
		path->offsets[path->reads - 1] += field.bit_offset / 8;
		path->shift = field.bit_offset % 8;
		path->bits = field.bit_size;
		type = field.type;
	}
	describe_end(btf, type, path);
	return 0;
}

TABLE_ENTRY(type_source) = { find_signature, follow };

TABLE_ENTRY(tracefs_help) = {
	"  A fetcharg of a probe at a function's entry or return, or on a tracepoint, may also be:\n"
	"\t    <argname>[->field[->field|.field...]], $retval->field..., $arg*\n",
	NULL
};
