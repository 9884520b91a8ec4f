/*
 * Probe events: dynamic events that fire at one or more places, each with its own way to fetch the
 * event's fields. Everything here is immutable while the event is in use, apart from the counts
 * and the list of places, which may grow.
 */
#ifndef PROBES_PROBE_H
#define PROBES_PROBE_H

#include "kprobe.h"
#include <kernel/list.h>
#include <kernel/probes.h>
#include <kernel/type_source.h>
#include <trace/tap.h>
#include <uapi/errno.h>

#define PROBE_NAME_SIZE 64
#define PROBE_ARGUMENTS_MAX 128
#define FETCH_NAME_MAX 32
#define FETCH_TEXT_MAX 63
#define FETCH_READS_MAX 13
#define FETCH_ARRAY_MAX 64
#define PROBE_FIXED_MAX 3072 /* bytes of a record before its strings */
#define PROBE_RECORD_MAX 4064

enum probe_kind {
	PROBE_KPROBE,
	PROBE_FPROBE,
	PROBE_TRACEPOINT,
	PROBE_EVENT,
	PROBE_USER,
};

enum fetch_form {
	FORM_UNSIGNED,
	FORM_SIGNED,
	FORM_HEX,
	FORM_CHAR,
	FORM_SYMBOL,
	FORM_STRING, /* this and the rest are stored as strings */
	FORM_USER_STRING,
	FORM_SYMBOL_STRING,
};

struct fetch_type {
	const char *name;
	const char *field; /* its name in `format` */
	u8 size, form;
};

enum fetch_source {
	FROM_WORD,	 /* of the hit's data, at the offset `number` */
	FROM_STACK,	 /* its address */
	FROM_STACK_WORD, /* the one at the offset `number` from there */
	FROM_NUMBER,
	FROM_PLACE, /* the address at the distance `number` from it */
	FROM_FIELD,
	FROM_COMM,
	FROM_TEXT,
};

/* One argument: a value, and then a chain of reads, each at an offset from the last one's result.
 */
struct fetch {
	const struct fetch_type *type;
	u8 source, reads;
	u8 count;	/* of an array's elements, or 0 */
	u8 bits, shift; /* of a bit field, or 0 */
	u16 user_reads; /* a bit for each that is of user memory */
	union {
		u64 number;
		const struct trace_field *field;
		struct trace_span literal; /* in `text` */
	};
	long offsets[FETCH_READS_MAX];
	char name[FETCH_NAME_MAX + 1];
	char text[FETCH_TEXT_MAX + 1]; /* as it was written */
};

struct user_probe {
	struct vm_object *file; /* held */
	u64 offset;
	u64 counter;		 /* the offset of a USDT probe's counter of users, or 0 */
	unsigned long missed;	 /* atomic */
	struct user_probe *next; /* of the same site */
};

struct probe_place {
	struct probe_event *event;
	struct probe_place *next;
	u8 kind;
	bool at_return;
	bool arriving, leaving; /* in the request under way */
	u16 max_active;
	char *target;	    /* as it is listed */
	unsigned long hits; /* atomic */
	union {
		struct {
			struct code_probe function; /* with no `entry` while its module is away */
			struct {
				char *name; /* NULL in the kernel itself */
				struct list_head link;
				bool started;
				uintptr_t gone_from; /* its address before the last unload */
			} in_module;
		};
		struct user_probe user;
		struct trace_raw_tap arguments;
		struct {
			struct trace_binding tap;
			struct trace_filter *filter;
		} record;
	};
	unsigned count;
	struct fetch fetches[];
};

struct probe_event {
	struct trace_dynamic dynamic;
	struct trace_event_class class;
	struct probe_place *places;
	char system[PROBE_NAME_SIZE], name[PROBE_NAME_SIZE];
	size_t fixed_size;
	unsigned own_fields; /* the addresses that come before the arguments */
	bool has_strings;
	char *strings; /* the fields' names, and then the print format */
	struct trace_field fields[];
};

/* One firing of a place. */
struct probe_hit {
	const struct probe_place *place;
	const void *data; /* registers, a tracepoint's arguments, or a record */
	size_t size;	  /* of a record */
	uintptr_t stack;
	uintptr_t addresses[2]; /* where it fired, and for a return, where that leads */
};

/* signature.c: gives whoever knows the signature of a located place, or NULL. */
const struct type_source *place_signature(const struct probe_place *place,
					  struct signature *signature);

/* This word stands for every parameter, and so fills in up to SIGNATURE_PARAMETERS_MAX fetches. */
#define FETCH_ALL_PARAMETERS "$arg*"

/* fetch_parse.c: fills in the next of a place's fetches from [NAME=]FETCH[:TYPE]. */
int fetch_parse(struct probe_place *place, struct trace_span word, struct trace_error *error);

/* fetch.c. Context: probe. The first gives the record's size, and in `rooms` each string's. */
size_t fetch_measure(const struct probe_hit *hit, u16 *rooms);
void fetch_all(char *record, size_t size, const u16 *rooms, const struct probe_hit *hit);

bool fetch_reads_memory(const struct probe_place *place);

/* Tells `touch` of each address that the fetches will read at, before they need what is there. */
void fetch_foresee(const struct probe_hit *hit, void (*touch)(u64 address));

/* record.c. Context: probe. */
void probe_fire(struct probe_place *place, const struct probe_hit *hit);
void probe_fire_function(struct code_probe *probe, const struct pt_regs *regs);
trace_function *probe_writer_for(const struct probe_place *place); /* control */

/* layout.c: an event with the place's fields, and neither a name nor a place yet. */
int probe_event_create(const struct probe_place *place, struct probe_event **created,
		       struct trace_error *error);

/* Each kind of place has these, in a file of its own. Control. */
struct place_ops {
	/* As place_locate(). It may shorten `target` to its listed form, or set the place's own. */
	int (*locate)(struct probe_place *place, struct trace_span *target, char *name,
		      struct trace_error *error);
	int (*start)(struct probe_place *place);
	void (*stop)(struct probe_place *place);
	void (*release)(struct probe_place *place); /* optional; even if it was not located */
};

extern const struct place_ops function_places, tracepoint_places, event_places, user_places;

/* user/place.c: the files that the lines of a request name are found first, and kept to its end. */
bool line_names_file(struct trace_span line);
void user_files_find(struct trace_span text);
void user_files_release(void);

/* Gives what a place can hold, or an ERR_PTR. Context: task, without the trace lock. */
struct vm_object *user_file_get(const char *name);

/* places.c */
extern struct trace_source probe_source;

/* Finds what `target` names, and writes the name that an event there gets if it is given none. */
int place_locate(struct probe_place *place, struct trace_span target, char *name,
		 struct trace_error *error);
void place_free(struct probe_place *place);

/* Start and stop one place of an event, if that is in use. */
int place_join(struct probe_place *place);
void place_leave(struct probe_place *place);

static inline struct probe_event *probe_event_of(const struct trace_dynamic *dynamic)
{
	return container_of(dynamic, struct probe_event, dynamic);
}

static inline struct probe_place *place_of_user_probe(const struct user_probe *probe)
{
	return container_of(probe, struct probe_place, user);
}

static inline bool fetch_is_string(const struct fetch *fetch)
{
	return fetch->type->form >= FORM_STRING;
}

#endif
