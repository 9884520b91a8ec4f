/* A record and its fields. Another kernel's event may lack any field, or give it another type. */
#pragma once

#include "recording.h"

#define IDLE 0 /* the pid */

enum field_kind {
	FIELD_NUMBER,
	FIELD_TEXT,
	FIELD_ARRAY,
	FIELD_WIDE, /* a number of any size, such as a mask of CPUs */
};

struct field {
	const char *name;
	enum field_kind kind;
	int offset;
	int size; /* 0: the rest of the record */
	int element_size;
	bool is_signed, is_pointer, is_dynamic, is_relative;
	bool names_code;		   /* an address in it is shown as a function */
	struct tep_format_field *constant; /* set if it may point to a string of the file's */
};

struct format {
	const char *system, *name;
	struct field *fields;
	int field_count;
};

struct record {
	struct tep_record *raw;
	const struct format *format;
	const uint8_t *data;
	int size;
	struct instance *instance;
	int64_t time;
	int64_t lost; /* events just before this one on its CPU; negative if not counted */
	int cpu, pid;
	uint8_t flags;
	bool is_copy; /* of an earlier record in another instance */
};

struct bytes {
	const uint8_t *start;
	int size;
};

/* Reads a CPU's next record in place of `record`, and checks that its fields lie inside it. */
bool record_read(struct record *record, struct instance *instance, int cpu);

static inline bool record_is(const struct record *record, const char *system, const char *name)
{
	return equal(record->format->name, name) && equal(record->format->system, system);
}

const struct field *record_field(const struct record *record, const char *name);
struct bytes field_bytes(const struct record *record, const struct field *field);

/* A number, or an element of an array. */
uint64_t field_number(const struct field *field, const uint8_t *start);

/* NULL if the field is no text. The result lasts until the next call of this or record_text(). */
const char *field_text(const struct record *record, const struct field *field);
const char *record_text(const struct record *record, const char *name);

/* NULL if there is no such field, or it is no number. */
const struct field *record_number(const struct record *record, const char *name, int64_t *value);

/* Whether it is a marker or from trace_printk(), and what that wrote, without its last newline. */
bool record_is_message(const struct record *record);
const char *record_message(const struct record *record);

/* The function, if this is a record of the tracer `function`. */
bool record_called(const struct record *record, int64_t *function);

/* The callers as uint64_t, innermost first, until the next call. NULL if it is not a stack. */
const GArray *record_stack(const struct record *record);
