/* Programs' BTF: loading it, and giving it to maps and programs. */
#define _GNU_SOURCE
#include "../../programs/bpf-check.h"

#include <sys/stat.h>
#include <uapi/btf.h>

/* clang-format off */
#define STRINGS "\0int\0a\0b\0.data\0a b\0dir/file.c\0  return *p;"
enum { S_INT = 1, S_A = 5, S_B = 7, S_DATA = 9, S_SPACED = 15, S_FILE = 19, S_LINE = 30 };

#define TYPE(name, kind, vlen, size)	name, BTF_KIND_##kind << 24 | (vlen), size
#define FLAGGED (1U << 31)
#define BITS(width, offset)		((width) << BTF_MEMBER_OFFSET_BITS | (offset))

/* Every sample starts with this, as type 1. */
#define WORDS(...) (u32[]){ TYPE(S_INT, INT, 0, 4), BTF_INT_SIGNED << 24 | 32, __VA_ARGS__ }
#define TRY(...) try_btf(WORDS(__VA_ARGS__), sizeof(WORDS(__VA_ARGS__)))
#define REFUSED(why, ...) \
	CHECK(TRY(__VA_ARGS__) == -1 && errno == EINVAL && !strcmp(verifier_log, why "\n"))

enum { T_INT = 1, T_PAIR, T_PROTO, T_FUNC, T_VAR, T_SECTION };
#define EVERY_KIND \
	TYPE(S_A, STRUCT, FLAGGED | 2, 8), S_A, T_INT, 0, S_B, T_INT, BITS(3, 33), \
	TYPE(0, FUNC_PROTO, 2, T_INT), S_A, T_INT, 0, 0, \
	TYPE(S_A, FUNC, BTF_GLOBAL, T_PROTO), \
	TYPE(S_A, VAR, 0, T_PAIR), BTF_STATIC, \
	TYPE(S_DATA, DATASEC, 1, 16), T_VAR, 8, 8, \
	TYPE(0, PTR, 0, 8), TYPE(0, CONST, 0, 9), TYPE(S_B, UNION, 1, 8), S_A, 7, 0, \
	TYPE(0, ARRAY, 0, 0), T_PAIR, T_INT, 3, \
	TYPE(0, ENUM, 1, 4), S_A, -1, TYPE(0, ENUM64, 1, 8), S_A, 1, 2, \
	TYPE(S_A, FWD, 0, 0), TYPE(S_A, TYPEDEF, 0, 0), TYPE(0, VOLATILE, 0, T_INT), \
	TYPE(0, RESTRICT, 0, 7), TYPE(S_SPACED, FLOAT, 0, 8), \
	TYPE(S_SPACED, DECL_TAG, 0, T_FUNC), 0, TYPE(S_A, TYPE_TAG, 0, T_INT), \
	TYPE(0, INT, 0, 1), 8
/* clang-format on */

static struct {
	struct btf_header header;
	char body[1024];
} blob;
static u32 blob_size;

static int load_blob(u32 log_size)
{
	return BPF(BPF_BTF_LOAD, btf, (u64)&blob, (u64)verifier_log, blob_size, log_size, 1);
}

static int try_btf(const u32 *types, u32 size)
{
	blob.header = (struct btf_header){ BTF_MAGIC, BTF_VERSION, 0,	 sizeof(blob.header),
					   0,	      size,	   size, sizeof(STRINGS) };
	memcpy(blob.body, types, size);
	memcpy(blob.body + size, STRINGS, sizeof(STRINGS));
	blob_size = sizeof(blob.header) + size + sizeof(STRINGS);
	return load_blob(sizeof(verifier_log));
}

static void btf_is_kept_while_it_is_used(void)
{
	char copy[sizeof(blob)];
	struct bpf_btf_info info = { (u64)copy, .btf_size = sizeof(copy) };
	struct bpf_map_info shape = { 0 };
	int btf = TRY(EVERY_KIND), map;

	CHECK(btf >= 0 && describe(btf, &info, sizeof(info)) == 0 && !info.kernel_btf);
	CHECK(info.btf_size == blob_size && !memcmp(copy, &blob, blob_size));
	map = BPF(BPF_MAP_CREATE, map, BPF_MAP_TYPE_HASH, 4, 8, 1, .btf_fd = btf,
		  .btf_key_type_id = T_INT, .btf_value_type_id = T_PAIR);
	CHECK(close(btf) == 0 && describe(map, &shape, sizeof(shape)) == 0);
	CHECK(shape.btf_id == info.id && shape.btf_value_type_id == T_PAIR);
	CHECK(close(BPF(BPF_BTF_GET_FD_BY_ID, id, .id = info.id)) == 0 && close(map) == 0);
	CHECK_FAILS(BPF(BPF_BTF_GET_FD_BY_ID, id, .id = info.id), ENOENT);
}

static void malformed_btf_is_explained(void)
{
	REFUSED("[2]: it is cut short", TYPE(0, STRUCT, 1, 4));
	REFUSED("[2]: its kind is unknown", 0, BTF_KINDS << 24, 0);
	REFUSED("[2] INT a: its bits do not lie inside its size", TYPE(S_A, INT, 0, 1), 9);
	REFUSED("[2] PTR: it refers to a type that does not exist", TYPE(0, PTR, 0, 3));
	REFUSED("[2] PTR a: it cannot have a name", TYPE(S_A, PTR, 0, 1));
	REFUSED("[2] FWD: the name lies outside the strings", TYPE(999, FWD, 0, 0));
	REFUSED("[2] FWD a b: the name is not an identifier", TYPE(S_SPACED, FWD, 0, 0));
	REFUSED("[2] PTR: it leads to a type that contains itself", TYPE(0, PTR, 0, 2));
	REFUSED("[2] UNION: it leads to a type that contains itself", TYPE(0, UNION, 1, 4), 0, 2,
		0);
	REFUSED("[2] ARRAY: it is larger than 4 GiB", TYPE(0, ARRAY, 0, 0), 1, 1, 1 << 30);
	REFUSED("[2] STRUCT, member 0: its type has no size", TYPE(0, STRUCT, 1, 4), S_A, 0, 0);
	REFUSED("[2] STRUCT, member 1: it ends beyond the structure", TYPE(0, STRUCT, 2, 7), S_A, 1,
		0, S_B, 1, 32);
	REFUSED("[2] STRUCT, member 0: the bit field is wider than its type",
		TYPE(0, STRUCT, FLAGGED | 1, 8), S_A, 1, BITS(33, 0));
	REFUSED("[2] FUNC a: its type is not a prototype", TYPE(S_A, FUNC, 0, 1));
	REFUSED("[2] FUNC_PROTO, parameter 0: its type has no size", TYPE(0, FUNC_PROTO, 2, 0), 0,
		0, S_A, 1);
	REFUSED("[2] DATASEC .data, entry 0: it is not a variable", TYPE(S_DATA, DATASEC, 1, 4), 1,
		0, 4);
	REFUSED("[2] DECL_TAG a: what it tags is not a declaration", TYPE(S_A, DECL_TAG, 0, 1), -1);
	CHECK_FAILS(load_blob(8), ENOSPC);
	blob.header.str_len++;
	CHECK(load_blob(99) == -1 && strstr(verifier_log, "must fill all"));
	CHECK_FAILS(BPF(BPF_BTF_LOAD, btf, (u64)BAD_POINTER, .btf_size = 64), EFAULT);
	CHECK_FAILS(BPF(BPF_BTF_LOAD, btf, (u64)&blob, .btf_size = -1U), E2BIG);
}

static int try_array(int btf, u32 value_size, u32 key, u32 value)
{
	return BPF(BPF_MAP_CREATE, map, BPF_MAP_TYPE_ARRAY, 4, value_size, 1, .btf_fd = btf,
		   .btf_key_type_id = key, .btf_value_type_id = value);
}

static void a_maps_types_must_fit(void)
{
	int btf = TRY(EVERY_KIND);

	CHECK(try_array(btf, 8, T_INT, T_PAIR) >= 0 && try_array(btf, 16, 0, T_SECTION) >= 0);
	CHECK_FAILS(try_array(btf, 4, T_INT, T_PAIR), EINVAL);
	CHECK_FAILS(try_array(btf, 8, T_PAIR, T_PAIR), EINVAL);
	CHECK_FAILS(try_array(btf, 8, 0, T_PAIR), EINVAL);
	CHECK_FAILS(try_array(btf, 8, T_INT, 999), EINVAL);
	CHECK_FAILS(try_array(99, 8, T_INT, T_PAIR), EBADF);
}

static struct bpf_func_info function = { 0, T_FUNC };
static struct bpf_line_info lines[] = { { 0, S_FILE, S_A, 6 << BPF_LINE_COLUMN_BITS },
					{ 1, S_FILE, S_LINE, 7 << BPF_LINE_COLUMN_BITS } };

static int try_source(const struct bpf_insn *insns, u32 count)
{
	struct bpf_load_attr attr = load_request(RAW, insns, count);

	attr.prog_btf_fd = TRY(EVERY_KIND);
	attr.func_info = (u64)&function;
	attr.func_info_cnt = 1;
	attr.func_info_rec_size = sizeof(function);
	attr.line_info = (u64)lines;
	attr.line_info_cnt = COUNT(lines);
	attr.line_info_rec_size = sizeof(*lines);
	return bpf(BPF_PROG_LOAD, &attr, sizeof(attr));
}

#define SOURCE_REFUSED(field, value, why)                                     \
	do {                                                                  \
		u32 kept = field;                                             \
		field = value;                                                \
		CHECK(try_source(CODE(RETURN(0))) == -1 && errno == EINVAL && \
		      strstr(verifier_log, why));                             \
		field = kept;                                                 \
	} while (0)

static void a_programs_lines_are_checked_and_quoted(void)
{
	struct bpf_line_info given[2];
	struct bpf_prog_info info = { .nr_line_info = 2, .line_info = (u64)given };

	CHECK(describe(try_source(CODE(RETURN(0))), &info, sizeof(info)) == 0);
	CHECK(info.btf_id && info.nr_func_info == 1 && !memcmp(given, lines, sizeof(lines)));
	CHECK_FAILS(try_source(CODE(ALU(MOV, R1, 0), LOAD(DW, R0, R1, 0), EXIT)), EACCES);
	CHECK(strstr(verifier_log, "; return *p; @ file.c:7\n1: "));
	SOURCE_REFUSED(function.type_id, T_INT, "func_info[0]: its type is not a function");
	SOURCE_REFUSED(function.insn_off, 1, "func_info[0]: it is missing");
	SOURCE_REFUSED(lines[1].insn_off, 2, "line_info[1]: its instruction is out of order");
	SOURCE_REFUSED(lines[1].line_off, 999, "line_info[1]: its text lies outside");
}

static void the_kernels_btf_passes_the_same_checks(void)
{
	static char bytes[4 << 20];
	struct stat status;
	int file = open("/sys/kernel/btf/vmlinux", O_RDONLY);

	CHECK(fstat(file, &status) == 0 && read(file, bytes, sizeof(bytes)) == status.st_size);
	CHECK(BPF(BPF_BTF_LOAD, btf, (u64)bytes, .btf_size = status.st_size) >= 0);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "btf-is-kept-while-it-is-used", btf_is_kept_while_it_is_used },
		{ "malformed-btf-is-explained", malformed_btf_is_explained },
		{ "a-maps-types-must-fit", a_maps_types_must_fit },
		{ "a-programs-lines-are-checked-and-quoted",
		  a_programs_lines_are_checked_and_quoted },
		{ "the-kernels-btf-passes-the-same-checks",
		  the_kernels_btf_passes_the_same_checks },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
