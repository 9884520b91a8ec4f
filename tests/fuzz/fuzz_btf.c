/* The input is a program's BTF. A refusal must say why, and what is accepted must be safe to read.
 */
#include "../../kernel/bpf/btf/internal.h"
#include "fuzz.h"
#include <kernel/slab.h>
#include <string.h>
#include <uapi/errno.h>

static void read_members(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf->types[id];

	for (u32 i = 0; i < type->vlen; i++) {
		struct btf_field member = btf_member(btf, type, i), found;
		long size = btf_size_of(btf, member.type);

		PROMISE(size >= 0 && strlen(member.name) < btf->header->str_len);
		if (member.bit_size || !size)
			continue;
		PROMISE(member.bit_offset / 8 + size <= type->size);
		PROMISE(btf_field_at(btf, id, member.bit_offset / 8, size, &found));
		PROMISE(btf_size_of(btf, found.type) >= size);
	}
}

static void read_all(const struct btf *btf)
{
	for (u32 id = 1; id < btf->count; id++) {
		const struct btf_type *type = btf_type_by_id(btf, id);
		u32 first =
			btf_find(btf, type->kind, trace_span_of(btf_string(btf, type->name_off)));

		PROMISE(first && first <= id && btf_size_of(btf, id) <= (long)UINT_MAX);
		PROMISE(btf_prototype(btf, id) || type->kind != BTF_KIND_FUNC);
		if (btf_has_members(type))
			read_members(btf, id);
	}
}

void fuzz(struct trace_span input)
{
	struct trace_span copy = fuzz_copy(input);
	char line[1024];
	struct trace_text log = trace_text_on(line, sizeof(line));
	struct btf btf;
	int err = btf_check(&btf, copy.at, trace_span_length(copy), &log);

	PROMISE(err ? err == -EINVAL && log.length && log.length < sizeof(line) : !log.length);
	if (!err) {
		fuzz_accepted();
		read_all(&btf);
	}
	kfree(btf.types);
	fuzz_release(copy);
}
