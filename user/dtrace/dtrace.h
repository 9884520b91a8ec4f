/* The command around the compiler. A failure in any of these ends the program with a message. */
#ifndef DTRACE_DTRACE_H
#define DTRACE_DTRACE_H

#include <dtrace/d.h>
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

/* records.c */
void records_open(const struct session *session, bool quiet);
/* Prints the records that are there now, and reports new drops. Tells whether there were many. */
bool records_drain(void);

void aggregations_print(const struct session *session);

/* print.c: `data` is the record or the key that the fields are in. */
uint64_t field_integer(const struct d_field *field, const char *data);
void print_integer(const struct d_field *field, const char *data, int width);
void print_string(const struct d_field *field, const char *data, int width);
void print_stack(const struct d_field *field, const char *data);
void print_formatted(const struct d_output *output, const char *data);
/* PROVIDER:MODULE:FUNCTION:NAME, which the caller frees. */
char *probe_full_name(const struct d_probe *probe);

/* symbols.c: such as "kernel`schedule+0x1c", which the caller frees. */
char *symbol_name(uint64_t address);

/* target.c: the command of -c. It waits before its execve(), and does not outlive dtrace. */
pid_t target_create(const char *command);
void target_release(void);
bool target_has_ended(bool quiet);

#endif
