/*
 * The compiler from D to eBPF, and the layouts that its programs share with whoever runs them.
 * It is the files d_*.c, which make no system call, never end the process and keep no state.
 */
#ifndef DTRACE_D_H
#define DTRACE_D_H

#include <stdbool.h>
#include <stddef.h>
#include <uapi/bpf.h>

#define D_STRING_SIZE 256
#define D_NAME_SIZE 64 /* of one part of a probe's name */
#define D_CLAUSES_MAX 256
#define D_MAPS_MAX 64
#define D_KEY_SIZE_MAX 1024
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
	bool matched;	    /* set by the compiler, in its own copy */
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
	int own_pid, target_pid; /* the latter is 0 if there is none */
	uint32_t buffer_size, aggregation_entries, variable_entries;
	bool match_only; /* generate no programs */
};

struct d_position {
	uint32_t source, line, column;
};

struct d_diagnostic {
	struct d_position position;
	char cause[200];
};

/* In memory an integer takes 8 bytes, extended by its sign. The others are padded with zeros. */
struct d_type {
	enum {
		D_VOID,
		D_INTEGER,
		D_STRING,
		D_STACK
	} kind;
	uint32_t size;
	bool is_signed;
};

struct d_field {
	struct d_type type;
	uint32_t offset;
};

/* One action that prints, and where a record holds its values. */
struct d_output {
	const char *format; /* NULL for trace() and stack() */
	struct d_field *fields;
	size_t field_count;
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
	D_DIVISION_BY_ZERO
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
	D_QUANTIZE
};

/* A map's key is the script's keys, then 8 bytes: quantize()'s bucket, or else 0. */
struct d_aggregation {
	const char *name;
	enum d_aggregator function;
	struct d_field *keys;
	size_t key_count;
	uint32_t bucket_offset, map;
	struct d_aggregation *next;
};

/* For min() and max(), `value` is the largest of the values XOR a mask, so that 0 means none. */
struct d_tally {
	uint64_t count, value;
};

#define D_MIN_MASK ((uint64_t)INT64_MAX)
#define D_MAX_MASK ((uint64_t)INT64_MIN)

/* Bucket 0 is for 0, bucket n from 2^(n-1), and bucket -n from -2^(n-1) downwards. */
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
	bool quiet;
	struct d_block *blocks; /* all the memory of the above */
};

/* Gives NULL and a diagnostic for a mistake. The script points to the names of request->probes. */
struct d_script *d_compile(const struct d_request *request, struct d_diagnostic *diagnostic);
void d_free(struct d_script *script);

/* One conversion of printf(). */
struct d_conversion {
	char flags[6];
	int width, precision; /* the precision is -1 if there is none */
	char letter;
};

/* `text` follows a '%'. Gives what follows the conversion, or NULL if it is not a valid one. */
const char *d_parse_conversion(const char *text, struct d_conversion *conversion);

#endif
