/*
 * The input is a D script. The verifier must accept every program that it compiles to, and those
 * are then run in the host tests' interpreter.
 */
#include "../host/bpf/machine.h"
#include "fuzz.h"
#include <dtrace/d.h>
#include <errno.h>
#include <uapi/btf.h>

#define PROGRAMS_MAX 4 /* a wildcard makes many that are alike */
#define POLLS_MAX 64

#define TRACEPOINT(name, count)                                                 \
	{                                                                       \
		D_TRACEPOINT, { "perf", "", "", name }, .argument_count = count \
	}
#define SYSCALL(name, number)                                                          \
	{ D_SYSCALL_ENTRY, { "syscall", "", name, "entry" }, .syscall = number },      \
	{                                                                              \
		D_SYSCALL_RETURN, { "syscall", "", name, "return" }, .syscall = number \
	}

/* Enough system calls that a wildcard gets one program for all. */
static const struct d_probe probes[] = {
	TRACEPOINT("sched_switch", 4),
	TRACEPOINT("signal_generate", 5),
	TRACEPOINT("widest", BPF_RAW_ARGUMENTS_MAX),
	SYSCALL("read", 0),
	SYSCALL("write", 1),
	SYSCALL("open", 2),
	SYSCALL("close", 3),
	SYSCALL("stat", 4),
	SYSCALL("fstat", 5),
	SYSCALL("lstat", 6),
	SYSCALL("poll", 7),
	SYSCALL("openat", 257),
	SYSCALL("unknown", -1),
	{ .kind = D_FUNCTION_ENTRY, .parts = { "fbt", "kernel", "vfs_read", "entry" } },
	{ .kind = D_FUNCTION_RETURN, .parts = { "fbt", "kernel", "vfs_read", "return" } },
};

/* Each name has 16 bytes, so that its offset is easy to give. */
#define NAME(index) ((index)*16)
#define TYPE(name, kind, count, size) NAME(name), BTF_KIND_##kind << 24 | (count), (size)
#define BIT_FIELDS (1U << 31)

/* clang-format off */
static const struct {
	struct btf_header header;
	uint32_t types[63];
	char names[12][16];
} btf = {
	{ BTF_MAGIC, BTF_VERSION, 0, sizeof(btf.header), 0, sizeof(btf.types), sizeof(btf.types),
	  sizeof(btf.names) },
	{
		TYPE(1, INT, 0, 4), BTF_INT_SIGNED << 24 | 32,
		TYPE(2, INT, 0, 1), 8,
		TYPE(0, ARRAY, 0, 0), 2, 1, 16,
		TYPE(3, STRUCT, BIT_FIELDS | 5, 40),
			NAME(4), 1, 0, NAME(5), 1, 3 << 24 | 37, NAME(6), 3, 64, NAME(7), 5, 192,
			NAME(10), 10, 256,
		TYPE(0, PTR, 0, 4),
		TYPE(0, FUNC_PROTO, 2, 1), 0, 5, 0, 1,
		TYPE(8, FUNC, 0, 6),
		TYPE(9, TYPEDEF, 0, 4),
		TYPE(0, CONST, 0, 4),
		TYPE(0, PTR, 0, 11),
		TYPE(0, STRUCT, 1, 4), NAME(11), 1, 0,
	},
	{ "", "int", "char", "task_struct", "tgid", "flags", "comm", "real_parent", "vfs_read",
	  "task_t", "mm", "code_time" },
};
/* clang-format on */

static unsigned int polls;

static const void *read_btf(void)
{
	return &btf;
}

static int count_arguments(const struct d_probe *probe)
{
	return (int)strlen(probe->parts[D_FUNCTION]) - 1;
}

static bool takes_too_long(void)
{
	return ++polls > POLLS_MAX;
}

/* The mock helpers find at most MOCK_ENTRIES + 1 values in a hash. */
static struct bpf_map_shape create_map(const struct d_map *map)
{
	bool is_array = map->type == BPF_MAP_TYPE_ARRAY || map->type == BPF_MAP_TYPE_PERCPU_ARRAY;
	struct bpf_map_shape shape = { .type = map->type,
				       .key_size = map->key_size,
				       .value_size = map->value_size,
				       .max_entries = is_array ? map->max_entries : MOCK_ENTRIES,
				       .flags = map->flags,
				       .stride = map->value_size };

	PROMISE(map->max_entries && map->key_size <= D_KEY_SIZE_MAX);
	PROMISE(map->type == BPF_MAP_TYPE_RINGBUF || (map->key_size && map->value_size));
	shape.values = calloc(shape.max_entries, shape.stride);
	if (map->rows)
		memcpy(shape.values, map->rows, shape.max_entries * shape.stride);
	return shape;
}

static void run(const struct bpf_code *code)
{
	struct outcome outcome;

	world_randomise();
	((struct d_state *)code->maps[D_MAP_STATE]->values)->phase = D_RUNNING;
	outcome = interpret(code);
	if (outcome.fault)
		fuzz_fail("at %u, %s", outcome.at, outcome.fault);
}

static void load_and_run(const struct d_program *program, const struct bpf_map_shape *maps,
			 uint32_t map_count)
{
	struct bpf_log log = { *fresh_text(), 1, takes_too_long };
	struct bpf_code code = { .type = program->type,
				 .gpl_compatible = true,
				 .insns = program->insns,
				 .count = program->count,
				 .facts = calloc(program->count, sizeof(struct bpf_fact)) };
	int err;

	for (; code.map_count < map_count; code.map_count++)
		code.maps[code.map_count] = &maps[code.map_count];
	polls = 0;
	err = bpf_verify(&code, &log);
	if (err && err != -EINTR)
		fuzz_fail("the verifier refuses it: %s", trace_text_string(&log.text));
	/* A timer's context is larger than the interpreter's. */
	if (!err && code.context_used <= sizeof(world.context))
		run(&code);
	free(code.facts);
}

/* Whoever prints a record relies on this, and checks nothing. */
static void check_format(const struct d_output *output)
{
	const struct d_tuple *keys =
		output->action == D_PRINTA ? &output->aggregations[0]->keys : NULL;
	const struct d_field *field = keys ? keys->fields : output->fields;
	const struct d_field *end = field + (keys ? keys->count : output->field_count);

	for (const char *at = output->format; (at = strchr(at, '%'));) {
		struct d_conversion conversion;
		int stars;

		at = d_parse_conversion(at + 1, &conversion);
		PROMISE(at);
		if (conversion.letter == '%')
			continue;
		stars = (conversion.width == D_FROM_ARGUMENT) +
			(conversion.precision == D_FROM_ARGUMENT);
		PROMISE(keys ? !stars : !conversion.is_result);
		if (conversion.is_result)
			continue;
		PROMISE(end - field > stars);
		for (; stars; stars--)
			PROMISE(field++->type.kind == D_INTEGER);
		PROMISE(d_conversion_fits(&conversion, field++->type));
	}
	PROMISE(keys || field == end);
}

static void try_script(const struct d_script *script)
{
	struct bpf_map_shape maps[D_MAPS_MAX];

	for (size_t clause = 0; clause < D_CLAUSES_MAX; clause++) {
		trace_for_each(output, script->outputs[clause]) {
			if (output->format)
				check_format(output);
		}
	}
	if (!script->program_count)
		return;
	fuzz_accepted();
	for (uint32_t i = 0; i < script->map_count; i++)
		maps[i] = create_map(&script->maps[i]);
	random_seed(1);
	for (size_t i = 0; i < script->program_count; i += 1 + script->program_count / PROGRAMS_MAX)
		load_and_run(&script->programs[i], maps, script->map_count);
	for (uint32_t i = 0; i < script->map_count; i++)
		free(maps[i].values);
}

void fuzz(struct trace_span input)
{
	static const char *const arguments[] = { "fuzz", "-5", "execname", "\"a b\"",
						 "read:entry" };
	static const char *const settings[] = { "argref", "destructive" };
	struct d_source source = { input.at, trace_span_length(input), D_NAME };
	struct d_request request = { .sources = &source,
				     .source_count = 1,
				     .probes = probes,
				     .probe_count = TRACE_COUNT(probes),
				     .syscall_argument_count = count_arguments,
				     .own_pid = 2,
				     .target_pid = 3,
				     .read_btf = read_btf,
				     .settings = settings,
				     .setting_count = TRACE_COUNT(settings),
				     .arguments = arguments,
				     .argument_count = TRACE_COUNT(arguments) };
	struct d_diagnostic diagnostic = { 0 };
	struct d_script *script = d_compile(&request, &diagnostic);

	if (!script) {
		PROMISE(*diagnostic.cause && !diagnostic.position.source);
		PROMISE(diagnostic.position.line && diagnostic.position.column);
		return;
	}
	try_script(script);
	d_free(script);
}
