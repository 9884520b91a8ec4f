/* What the files of synthetic events share. */
#ifndef TRACE_SYNTH_INTERNAL_H
#define TRACE_SYNTH_INTERNAL_H

#include <trace/field.h>
#include <trace/instance.h>
#include <trace/synth.h>

#define SYNTH_SYSTEM "synthetic"
#define SYNTH_NAME_SIZE 64

struct synth_type {
	const char *name;
	const char *conversion;
	uint8_t size;
	bool is_signed;
};

/* What a field's description has no room for. */
struct synth_field {
	const struct synth_type *type;
	char name[SYNTH_NAME_SIZE];
};

/* One allocation: this, the fields, and then their details. Immutable, apart from `dynamic`. */
struct synth {
	struct trace_dynamic dynamic;
	struct trace_event_class class;
	char name[SYNTH_NAME_SIZE];
	char *print_format;
	size_t fixed_size;
	struct synth_field *details;
	struct trace_field fields[];
};

static inline bool synth_is_stack(const struct trace_field *field)
{
	return field->kind == TRACE_FIELD_DYNAMIC && !trace_field_is_string(field);
}

/* Fills in the name and the fields from "NAME TYPE FIELD[;] ...". */
int trace_synth_parse(struct synth *synth, struct trace_span definition, struct trace_error *error);

TRACE_HIDDEN void trace_synth_probe(void *data, const struct trace_synth_value *values);
TRACE_HIDDEN void trace_synth_print(struct trace_text *text, const struct trace_event *event,
				    const void *record);

#endif
