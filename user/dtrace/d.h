/*
 * The compiler from D to eBPF, and the layouts that its programs share with whoever runs them.
 * It is the files d_*.c, which make no system call, never end the process and keep no state.
 */
#ifndef DTRACE_D_H
#define DTRACE_D_H

#include <stdbool.h>
#include <stddef.h>
#include <uapi/bpf.h>

#define D_STRING_SIZE_MAX 1024
#define D_NAME_SIZE 64 /* of one part of a probe's name */
#define D_CLAUSES_MAX 256
#define D_MAPS_MAX 64
#define D_KEY_SIZE_MAX 4096
#define D_JOINED_MAX 16 /* aggregations in one printa() */
#define D_SYSCALL_LIMIT 512

enum d_probe_kind {
	D_BEGIN,
	D_END,
	D_TRACEPOINT,
	D_SYSCALL_ENTRY,
	D_SYSCALL_RETURN,
	D_FUNCTION_ENTRY,
	D_FUNCTION_RETURN,
	D_PROFILE,
	D_TICK,
};

enum d_part {
	D_PROVIDER,
	D_MODULE,
	D_FUNCTION,
	D_NAME,
	D_PARTS
};

struct d_probe {
	enum d_probe_kind kind;
	const char *parts[D_PARTS];
	int argument_count; /* of a tracepoint */
	int syscall;	    /* its number, or -1 if that is unknown */
	uint64_t period_ns; /* of a timer */
	uint64_t address;   /* of a function */
	/* The compiler sets the rest, in its own copy. */
	bool matched;
	const struct d_probe *base;	    /* what to attach to: itself, unless it is derived */
	const struct d_derivation *derived; /* how a proc or sched probe follows from its base */
};

struct d_source {
	const char *text;
	size_t length;
	enum d_part last_part; /* what a description's rightmost part names */
};

struct d_request {
	const struct d_source *sources;
	size_t source_count;
	const struct d_probe *probes; /* the kernel's; the compiler adds BEGIN, END and timers */
	size_t probe_count;
	/* Asked only of calls that get a program of their own, since finding out is slow. */
	int (*syscall_argument_count)(const struct d_probe *probe);
	/* The kernel's BTF, or NULL. Asked at most once, and only if the script needs it. */
	const void *(*read_btf)(void);
	const char *const *settings; /* NAME or NAME=VALUE; they override the script's */
	size_t setting_count;
	const char *const *arguments; /* from $0 on */
	size_t argument_count;
	int own_pid, parent_pid, target_pid; /* the last is 0 if there is none */
	uint32_t uid, gid;
	uint64_t boot_time_ns; /* since 1970 */
	bool match_only;       /* generate no programs */
};

/* What -x and #pragma D option set. */
struct d_options {
	uint32_t quiet, flow_indent, destructive;
	uint32_t default_arguments, spare_arguments, allow_unmatched;
	uint32_t buffer_size, aggregation_entries, variable_entries, string_size;
	uint32_t stack_frames, user_stack_frames, read_interval_ms;
	uint32_t sort_by_key, sort_reversed, sort_column, sort_key;
};

struct d_position {
	uint32_t source, line, column;
};

struct d_diagnostic {
	struct d_position position;
	char cause[200];
};

/*
 * In memory an integer takes 8 bytes, extended by its sign. The others are padded with zeros.
 * A pointer is an unsigned integer with a target. Structures and arrays never leave the compiler.
 */
struct d_type {
	enum {
		D_VOID,
		D_INTEGER,
		D_STRING,
		D_STACK,
		D_SYMBOL,
		D_STRUCT,
		D_ARRAY,
	} kind;
	uint32_t size;
	bool is_signed;
	bool is_user; /* a program's stack or symbol, which starts with a struct d_space */
	enum d_detail {
		D_TO_OFFSET,
		D_TO_FUNCTION,
		D_TO_MODULE
	} detail;		     /* of a symbol */
	const struct d_type *target; /* of a pointer or an array */
	struct d_layout *layout;     /* of a structure */
};

/* A process's code as it was at some time. All of a probe's firings between two changes agree. */
struct d_space {
	int64_t pid;
	uint64_t time;
};

struct d_field {
	struct d_type type;
	uint32_t offset;
};

enum d_action {
	D_TRACE, /* also stack(), func() and their kin */
	D_PRINTF,
	D_SYSTEM,
	D_PRINTA,
	D_TRUNC,
	D_CLEAR,
	D_NORMALIZE,
};

/*
 * One action that the reader carries out, and where a record holds its values. The first fields
 * are the cuts of its aggregations: see struct d_aggregation.
 */
struct d_output {
	enum d_action action;
	const char *format; /* or NULL */
	struct d_field *fields;
	size_t field_count;
	const struct d_aggregation *aggregations[D_JOINED_MAX];
	size_t aggregation_count;
	uint32_t guard; /* if it is under a condition: the offset of a word that tells if it ran */
	struct d_output *next;
};

/* It starts each record. The clause's fields follow, or a struct d_fault. */
struct d_record {
	uint32_t probe, cpu, clause;
	uint32_t fault; /* enum d_fault_kind */
};

enum d_fault_kind {
	D_NO_FAULT,
	D_BAD_ADDRESS,
	D_DIVISION_BY_ZERO,
	D_COPY_TOO_LARGE,
	D_TOO_MANY_ANCESTORS
};

struct d_fault {
	uint64_t address;
	uint32_t line, column;
};

enum d_aggregator {
	D_COUNT,
	D_SUM,
	D_MIN,
	D_MAX,
	D_AVG,
	D_STDDEV,
	D_QUANTIZE,
	D_LQUANTIZE,
	D_LLQUANTIZE,
};

/* The keys of an aggregation or an associative array. */
struct d_tuple {
	struct d_field *fields;
	size_t count;
	uint32_t size;
};

/* Buckets of one width. The first holds `from`, and the last ends before `to`. */
struct d_range {
	int64_t from, to, step;
	int64_t first_bucket;
};

/*
 * A map's key is the script's keys, then a struct d_key_end.
 *
 * An action such as printa() cuts the aggregation: it starts the next generation, and records that
 * one's number. The reader then sees exactly what came before the action, however late it looks.
 */
struct d_aggregation {
	const char *name, *function_name;
	enum d_aggregator function;
	struct d_tuple keys;
	uint32_t map;
	/* Of lquantize() and llquantize(). Bucket 0 is below them all, and the last is above. */
	struct d_range *ranges;
	size_t range_count;
	int64_t last_bucket;
	bool is_assigned, is_cut;
	uint32_t cut_place; /* where a firing keeps its cut, until it aggregates again */
	struct d_aggregation *next;
};

struct d_key_end {
	int64_t bucket;
	uint64_t generation;
};

/* For min() and max(), `value` is the largest of the values XOR a mask, so that 0 means none. */
struct d_tally {
	uint64_t count, value;
	uint64_t squares_low, squares_high; /* only stddev()'s map has these */
};

#define D_MIN_MASK ((uint64_t)INT64_MAX)
#define D_MAX_MASK ((uint64_t)INT64_MIN)

/* Of quantize(): bucket 0 is for 0, bucket n from 2^(n-1), and bucket -n from -2^(n-1) downwards.
 */
#define D_BUCKET_MAX 64
#define D_BUCKETS (2 * D_BUCKET_MAX + 1)

enum d_phase {
	D_STARTING,
	D_RUNNING,
	D_STOPPED
};
enum d_drop {
	D_DROP_RECORD,
	D_DROP_AGGREGATION,
	D_DROP_VARIABLE,
	D_DROP_KINDS
};

/* The one value of D_MAP_STATE. The global variables follow it. */
struct d_state {
	uint64_t phase; /* BEGIN runs while starting, END when stopped, and the others between */
	uint64_t exit_status;
	uint64_t drops[D_DROP_KINDS];
	uint64_t generations[D_MAPS_MAX]; /* of each aggregation, by its map */
};

/* What a program that serves many system calls knows of each. */
struct d_syscall_row {
	uint64_t probe;
	char function[D_NAME_SIZE];
	uint8_t clauses[D_CLAUSES_MAX / 8];
};

/* Programs name maps by their index. Those of variables and aggregations follow these. */
enum {
	D_MAP_STATE,
	D_MAP_SCRATCH,
	D_MAP_OUTPUT,
	D_FIXED_MAPS
};

struct d_map {
	enum bpf_map_type type;
	uint32_t key_size, value_size, max_entries, flags;
	const struct d_syscall_row *rows; /* an array's contents, if not NULL */
};

struct d_program {
	enum bpf_prog_type type;
	const struct d_probe *probe;
	bool all_syscalls; /* it goes on raw_syscalls, and `probe` is the first that it serves */
	struct bpf_insn *insns;
	uint32_t count;
};

struct d_summary {
	size_t matches;
	size_t description_length; /* of the source's text before its first predicate or action */
};

struct d_script {
	struct d_probe *probes; /* a probe's ID is its index plus one */
	size_t probe_count;
	struct d_summary *summaries; /* one for each source */
	struct d_program *programs;
	size_t program_count;
	struct d_map maps[D_MAPS_MAX];
	uint32_t map_count;
	struct d_output *outputs[D_CLAUSES_MAX]; /* by clause */
	struct d_aggregation *aggregations;
	struct d_options options;
	bool names_user_code;	/* it has a ustack(), a ufunc() or the like */
	struct d_block *blocks; /* all the memory of the above */
};

/* Gives NULL and a diagnostic for a mistake. The script points to the names of request->probes. */
struct d_script *d_compile(const struct d_request *request, struct d_diagnostic *diagnostic);
void d_free(struct d_script *script);

#define D_FROM_ARGUMENT (-2) /* a width or precision of '*' */

/* One conversion of printf() or printa(). */
struct d_conversion {
	char flags[6];
	int width, precision; /* the precision is -1 if there is none */
	bool is_result;	      /* it has an '@' */
	char letter;
};

/* `text` follows a '%'. Gives what follows the conversion, or NULL if it is not a valid one. */
const char *d_parse_conversion(const char *text, struct d_conversion *conversion);
bool d_conversion_fits(const struct d_conversion *conversion, struct d_type type);

#endif
