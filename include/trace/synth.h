/* Synthetic events: defined by the user, and fired by histograms' actions. */
#ifndef TRACE_SYNTH_H
#define TRACE_SYNTH_H

#include <trace/dynamic.h>
TRACE_BEGIN_C

#define TRACE_SYNTH_FIELDS_MAX 64
#define TRACE_SYNTH_STRING_MAX 256 /* with its NUL */

/*
 * What one synthetic event sets off, which may be a cycle, is cut at this depth to bound the stack,
 * and after this many events in all to bound the time.
 */
#define TRACE_SYNTH_DEPTH_MAX 4
#define TRACE_SYNTH_CHAIN_MAX 128

/* What goes into one field. */
struct trace_synth_value {
	uint64_t number;  /* or else the most characters, or the number of frames, at `data` */
	const void *data; /* a string, which may end early at a NUL, or an array of uintptr_t */
};

/* Each field of its class is a number, a string (see <trace/field.h>) or else a stack. */
struct trace_dynamic *trace_synth_find(struct trace_span name);

/*
 * Fires it in every instance, with a value for each field. Returns false if it was cut off, as
 * part of too long a chain. Context: probe.
 */
bool trace_synth_fire(struct trace_dynamic *synth, const struct trace_synth_value *values);

/* For trace_dynamic_register() and trace_dynamic_remove_all(). */
extern struct trace_dynamic_kind trace_synth_kind;

/* The file `synthetic_events`. A write's lines apply all or none. */
int trace_synth_write(struct trace_span text, struct trace_error *error);
void trace_synth_show(struct trace_text *text);

TRACE_END_C
#endif
