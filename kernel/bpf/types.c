/* What the kernel's BTF tells the verifier: its structures, and a TRACING program's arguments. */
#include "link.h"
#include <kernel/btf.h>
#include <kernel/string.h>

#define WORD sizeof(u64)
#define REGISTER_WORDS 6 /* later arguments are on the stack */
#define TRACEPOINT_PREFIX "btf_trace_"

static const char *type_name(u32 id)
{
	const struct btf *btf = btf_vmlinux();
	const char *name = btf_string(btf, btf_type_by_id(btf, id)->name_off);

	return *name ? name : "(anonymous)";
}

/* The structure or union that a type points to, or 0. */
static u32 pointee_of(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf_resolve(btf, id);

	if (type->kind != BTF_KIND_PTR || !btf_has_members(btf_resolve(btf, type->type)))
		return 0;
	return btf_skip_modifiers(btf, type->type);
}

/* Bit fields are loaded with their neighbours, and a flexible array lies beyond its structure. */
static bool has_loose_member_at(const struct btf *btf, const struct btf_type *parent, u64 offset,
				u32 size)
{
	for (u32 i = 0; i < parent->vlen; i++) {
		struct btf_field member = btf_member(btf, parent, i);
		const struct btf_type *type = btf_resolve(btf, member.type);

		if (member.bit_size && member.bit_offset < (offset + size) * 8 &&
		    member.bit_offset + member.bit_size > offset * 8)
			return true;
		if (type->kind == BTF_KIND_ARRAY && !BTF_AFTER(type, btf_array)->nelems &&
		    member.bit_offset <= offset * 8)
			return true;
	}
	return false;
}

static const char *check_load(u32 id, u32 offset, u32 size, u32 *pointee)
{
	const struct btf *btf = btf_vmlinux();
	const struct btf_type *type;
	struct btf_field field;

	if (!btf_field_at(btf, id, offset, size, &field))
		return has_loose_member_at(btf, btf_resolve(btf, id), offset, size)
			       ? NULL
			       : "they are outside it";
	type = btf_resolve(btf, field.type);
	if (btf_has_members(type) &&
	    !has_loose_member_at(btf, type, offset - field.bit_offset / 8, size))
		return "they are not within one member";
	if (type->kind == BTF_KIND_PTR && size != WORD)
		return "they are part of a pointer";
	*pointee = pointee_of(btf, field.type);
	return NULL;
}

const struct bpf_types *bpf_kernel_types(void)
{
	static struct bpf_types types = { .name = type_name, .check_load = check_load };
	const struct btf *btf = btf_vmlinux();

	/* Whoever races here stores the same. */
	if (btf && !READ_ONCE(types.task)) {
		types.regs = btf_find(btf, BTF_KIND_STRUCT, trace_span_of("pt_regs"));
		trace_publish(types.task,
			      btf_find(btf, BTF_KIND_STRUCT, trace_span_of("task_struct")));
	}
	return btf ? &types : NULL;
}

static void add_word(struct bpf_code *code, const struct btf *btf, u32 type)
{
	code->argument_types[code->argument_count++] = pointee_of(btf, type);
}

/* These two give NULL, or why the program cannot be there. */
static const char *aim_at_tracepoint(struct bpf_program *program, const struct btf *btf,
				     const struct btf_type *target)
{
	const struct btf_type *prototype = btf_prototype(btf, program->target.id);
	size_t prefix = strlen(TRACEPOINT_PREFIX);

	if (target->kind != BTF_KIND_TYPEDEF || !prototype ||
	    strncmp(program->target.name, TRACEPOINT_PREFIX, prefix) != 0)
		return "is not a typedef " TRACEPOINT_PREFIX "NAME";
	if (prototype->vlen > 1 + BPF_RAW_ARGUMENTS_MAX)
		return "has too many arguments";
	program->target.name += prefix;

	/* The first is the probe's own. */
	for (u32 i = 1; i < prototype->vlen; i++)
		add_word(&program->code, btf, BTF_AFTER(prototype, btf_param)[i].type);
	return NULL;
}

static const char *aim_at_function(struct bpf_program *program, const struct btf *btf,
				   const struct btf_type *target)
{
	const struct btf_type *prototype = btf_prototype(btf, program->target.id);
	struct bpf_code *code = &program->code;

	if (target->kind != BTF_KIND_FUNC)
		return "is not a function";
	for (u32 i = 0; i < prototype->vlen; i++) {
		u32 type = BTF_AFTER(prototype, btf_param)[i].type;
		long size = btf_size_of(btf, type);

		if (size < 0 || size > (long)(2 * WORD) ||
		    code->argument_count * WORD + size > REGISTER_WORDS * WORD)
			return "has arguments that are not in registers";
		for (; size > 0; size -= WORD)
			add_word(code, btf, type);
	}

	/* A larger one takes two registers, or a hidden first argument. */
	if (btf_size_of(btf, prototype->type) >
	    (long)(program->target.attach_type == BPF_TRACE_FEXIT ? WORD : 2 * WORD))
		return "has a result that is not in one register";
	if (program->target.attach_type == BPF_TRACE_FEXIT)
		add_word(code, btf, prototype->type);
	return NULL;
}

int bpf_program_aim(struct bpf_program *program, struct trace_text *log)
{
	const struct btf *btf = btf_vmlinux();
	const struct btf_type *target = btf_type_by_id(btf, program->target.id);
	const char *cause = "is not in the kernel's BTF";

	program->target.name = target ? btf_string(btf, target->name_off) : "";
	if (target && program->target.attach_type == BPF_TRACE_RAW_TP)
		cause = aim_at_tracepoint(program, btf, target);
	else if (target)
		cause = aim_at_function(program, btf, target);
	if (cause)
		trace_printf(log, "attach_btf_id %u (%s) %s\n", program->target.id,
			     program->target.name, cause);
	return cause ? -EINVAL : 0;
}
