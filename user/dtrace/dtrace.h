/* The command around the compiler. A failure in any of these ends the program with a message. */
#ifndef DTRACE_DTRACE_H
#define DTRACE_DTRACE_H

#include <dtrace/d.h>
#include <stdio.h>
#include <sys/types.h>

/* catalog.c: what the kernel offers. */
void catalog_read(struct d_request *request);
/* The ID of the event that a program for system calls attaches to. */
long catalog_event_id(const struct d_program *program);
/* The `type` that asks perf_event_open(2) for a kprobe. */
uint32_t catalog_kprobe_type(void);
int catalog_cpu_count(void);

/* session.c: a script in the kernel. */
struct session {
	const struct d_script *script;
	int maps[D_MAPS_MAX];
	int *programs;
	int *attachments;
	size_t attachment_count;
	struct d_state *state; /* shared with the programs */
};

long bpf(enum bpf_command command, union bpf_attr *attr);
void session_load(struct session *session, const struct d_script *script);
void session_attach(struct session *session);
void session_detach(struct session *session);
/* Runs BEGIN or END, if the script has it. */
void session_fire(const struct session *session, enum d_probe_kind kind);
/* How often a probe fired inside a program, where the kernel could not run its own. */
uint64_t session_misses(const struct session *session);
void *session_map_memory(const struct session *session, int map, size_t offset, size_t size,
			 int protection);

/* Returns when every program that was running has ended. */
void session_wait_for_programs(const struct session *session);

/* records.c */
void records_open(const struct session *session);
/* Prints the records that are there now, and reports new drops. Tells whether there were many. */
bool records_drain(void);

/* tallies.c: the reader's copy of each aggregation. */
struct entry {
	char *key;
	struct d_key_end end;
	struct d_tally tally; /* over all CPUs */
};

/* The entries that have the same keys in the script: one, or a distribution's buckets in order. */
struct row {
	const struct d_aggregation *aggregation;
	struct entry *entries;
	size_t count;
	__int128 value;
};

/* Adds what the programs aggregated before a cut. */
void tallies_update(const struct session *session, const struct d_aggregation *aggregation,
		    uint64_t cut);
/* In the order of their keys. They last until the next change, and the caller frees the array. */
struct row *tallies_rows(const struct d_aggregation *aggregation, size_t *count);
void tallies_clear(const struct d_aggregation *aggregation);
/* Keeps the rows with the largest values, or with the smallest if `kept` is negative. */
void tallies_truncate(const struct d_aggregation *aggregation, int64_t kept);
/* By their keys, from the one at index `first` on and around. */
int rows_compare_keys(const struct row *a, const struct row *b, size_t first);
/* The value nearest to 0 that a bucket of quantize() holds, or the lowest for the others. */
int64_t bucket_value(const struct d_aggregation *aggregation, int64_t bucket);

/* aggregations.c */
void aggregations_act(const struct session *session, const struct d_output *output,
		      const char *data);
/* Those that no printa() has printed. */
void aggregations_print(const struct session *session);

/* print.c: `data` is the record or the key that the fields are in. */
uint64_t field_integer(const struct d_field *field, const char *data);
/* The addresses in a stack or a symbol, and whose they are: as writable as `data` is. */
uint64_t *field_addresses(const struct d_field *field, const char *data, struct d_space **space);
size_t field_address_count(const struct d_field *field);
/* As trace() shows it. A string or a symbol is padded on the right, and a stack is not padded. */
void print_field(const struct d_field *field, const char *data, int width);
/* Prints up to the next conversion, and gives what follows it; or prints all, and gives NULL. */
const char *print_literal(FILE *stream, const char *format, struct d_conversion *conversion);
void print_conversion(FILE *stream, const struct d_conversion *conversion,
		      const struct d_field *field, const char *data);
void print_formatted(FILE *stream, const struct d_output *output, const char *data);
/* PROVIDER:MODULE:FUNCTION:NAME, which the caller frees. */
char *probe_full_name(const struct d_probe *probe);

/* symbols.c: `space` is NULL for an address of the kernel's. */
/* Such as "kernel`schedule+0x1c", which the caller frees. */
char *symbol_name(const struct d_space *space, uint64_t address, enum d_detail detail);
/* One address for all that have the same name at that detail. */
uint64_t symbol_start(const struct d_space *space, uint64_t address, enum d_detail detail);

/* mappings.c: where processes have, or had, the code of files. */
struct mapping {
	uint64_t start, end, offset;
	char *path;
};

void mappings_watch(void);
void mappings_update(void);
/* The one that held the address, or NULL. */
const struct mapping *mappings_find(const struct d_space *space, uint64_t address);
/* Gives the space one time for all at which these addresses meant the same. */
void mappings_unify(struct d_space *space, const uint64_t *addresses, size_t count);

/* target.c: the command of -c. It waits before its execve(), and does not outlive dtrace. */
pid_t target_create(const char *command);
/* The process of -p, which is only watched. */
pid_t target_watch(const char *text);
void target_release(void);
bool target_has_ended(bool quiet);

#endif
