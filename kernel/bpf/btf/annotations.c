/* What a loader says in BTF about a map's keys and values, and a program's functions and lines. */
#include "object.h"
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/uaccess.h>

#define RECORD_SIZE_MAX 252

static bool has_size(const struct btf *btf, u32 id, u32 size)
{
	return btf_type_by_id(btf, id) && btf_size_of(btf, id) == size;
}

int bpf_map_take_types(struct bpf_map *map, const struct bpf_map_create_attr *attr)
{
	u32 key = attr->btf_key_type_id, value = attr->btf_value_type_id;
	struct bpf_btf *held;
	const struct btf *btf;

	if (!key && !value)
		return 0;
	held = bpf_btf_from_fd((int)attr->btf_fd);
	if (IS_ERR(held))
		return (int)PTR_ERR(held);
	btf = &held->btf;
	/* A section of global variables is an array of one value, whose key has no type. */
	if (!has_size(btf, value, attr->value_size) ||
	    !(key ? has_size(btf, key, attr->key_size)
		  : !attr->key_size || btf->types[value]->kind == BTF_KIND_DATASEC)) {
		bpf_object_put(&held->object);
		return -EINVAL;
	}
	map->btf = &held->object;
	map->key_type = key;
	map->value_type = value;
	return 0;
}

static int refuse(struct trace_text *log, const char *list, u32 index, const char *cause)
{
	trace_printf(log, "%s[%u]: %s\n", list, index, cause);
	return -EINVAL;
}

/* A newer loader's records may be longer, if the rest is zero. Gives them, or an ERR_PTR. */
static void *read_records(const char *list, u64 address, u32 count, u32 given_size, size_t size,
			  struct trace_text *log)
{
	void *records;
	int err = 0;

	if (!count)
		return NULL;
	if (count > BPF_INSNS_MAX)
		return ERR_PTR(refuse(log, list, count - 1, "there are too many records"));
	if (given_size < size || given_size > RECORD_SIZE_MAX || given_size % 4)
		return ERR_PTR(refuse(log, list, 0, "the records' size is wrong"));
	records = kmalloc(count * size);
	if (!records)
		return ERR_PTR(-ENOMEM);
	for (u32 i = 0; !err && i < count; i++) {
		err = copy_struct_from_user(records + i * size, size,
					    (const void __user *)address + (size_t)i * given_size,
					    given_size);
		if (err == -E2BIG)
			refuse(log, list, i, "it has unknown fields");
	}
	if (!err)
		return records;
	kfree(records);
	return ERR_PTR(err);
}

static int check_records(const struct bpf_source *source, u32 insn_count, struct trace_text *log)
{
	const struct btf *btf = &source->btf->btf;

	for (u32 i = 0; i < source->function_count; i++) {
		const struct btf_type *type = btf_type_by_id(btf, source->functions[i].type_id);

		if (!type || type->kind != BTF_KIND_FUNC)
			return refuse(log, "func_info", i, "its type is not a function");
	}
	for (u32 i = 0; i < source->line_count; i++) {
		const struct bpf_line_info *line = &source->lines[i];

		if (line->insn_off >= insn_count || (i && line->insn_off <= line[-1].insn_off))
			return refuse(log, "line_info", i,
				      "its instruction is out of order, or beyond the program");
		if (max(line->file_name_off, line->line_off) >= btf->header->str_len)
			return refuse(log, "line_info", i, "its text lies outside the strings");
	}
	return 0;
}

int bpf_source_read(struct bpf_source *source, const struct bpf_load_attr *attr,
		    struct trace_text *log)
{
	void *found;

	if (!attr->func_info_cnt && !attr->line_info_cnt)
		return 0;
	found = bpf_btf_from_fd((int)attr->prog_btf_fd);
	if (IS_ERR(found)) {
		trace_puts(log, "prog_btf_fd is not a descriptor of a program's BTF\n");
		return (int)PTR_ERR(found);
	}
	source->btf = found;
	found = read_records("func_info", attr->func_info, attr->func_info_cnt,
			     attr->func_info_rec_size, sizeof(*source->functions), log);
	if (IS_ERR(found))
		return (int)PTR_ERR(found);
	source->functions = found;
	source->function_count = attr->func_info_cnt;
	found = read_records("line_info", attr->line_info, attr->line_info_cnt,
			     attr->line_info_rec_size, sizeof(*source->lines), log);
	if (IS_ERR(found))
		return (int)PTR_ERR(found);
	source->lines = found;
	source->line_count = attr->line_info_cnt;
	return check_records(source, attr->insn_cnt, log);
}

void bpf_source_free(struct bpf_source *source)
{
	if (source->btf)
		bpf_object_put(&source->btf->object);
	kfree(source->functions);
	kfree(source->lines);
}

int bpf_source_check(const struct bpf_source *source, const struct bpf_code *code,
		     struct trace_text *log)
{
	u32 function = 0, line = 0;

	for (u32 at = 0; at < code->count; at++) {
		bool starts = code->facts[at].starts_function;
		bool has_line = line < source->line_count && source->lines[line].insn_off == at;

		if (has_line && !code->insns[at].code)
			return refuse(log, "line_info", line, "it is inside a 16-byte instruction");
		if (starts && source->line_count && !has_line)
			return refuse(log, "line_info", line, "a function's start has no line");
		if (starts && source->function_count &&
		    (function == source->function_count ||
		     source->functions[function].insn_off != at))
			return refuse(log, "func_info", function,
				      "it is missing, or not at the next function's start");
		function += starts;
		line += has_line;
	}
	if (function < source->function_count)
		return refuse(log, "func_info", function, "the program has no more functions");
	return 0;
}

void bpf_source_put_line(const struct bpf_source *source, u32 at, struct trace_text *log)
{
	const struct bpf_line_info *line;
	struct trace_span text, file, folder;
	u32 count = source->line_count;

	while (count && source->lines[count - 1].insn_off > at)
		count--;
	if (!count)
		return;
	line = &source->lines[count - 1];
	text = trace_trim(trace_span_of(btf_string(&source->btf->btf, line->line_off)));
	file = trace_span_of(btf_string(&source->btf->btf, line->file_name_off));
	while (trace_take_until(&file, '/', &folder))
		;
	trace_printf(log, "; %.*s @ %s:%u\n", (int)trace_span_length(text), text.at, file.at,
		     line->line_col >> BPF_LINE_COLUMN_BITS);
}
