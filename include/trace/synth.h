/* Synthetic events: defined by the user, and fired by histograms' actions. */
#ifndef TRACE_SYNTH_H
#define TRACE_SYNTH_H

#include <trace/instance.h>

#define TRACE_SYNTH_FIELDS_MAX 64
#define TRACE_SYNTH_STRING_MAX 256 /* with its NUL */

/*
 * What one synthetic event sets off, which may be a cycle, is cut at this depth to bound the stack,
 * and after this many events in all to bound the time.
 */
#define TRACE_SYNTH_DEPTH_MAX 4
#define TRACE_SYNTH_CHAIN_MAX 128

/* Each field of its class is a number, a string (see <trace/field.h>) or else a stack. */
struct trace_synth {
	struct trace_event event;
	unsigned holds; /* control: by actions; it cannot be removed while there are any */
};

/* What goes into one field. */
struct trace_synth_value {
	uint64_t number;  /* or else the most characters, or the number of frames, at `data` */
	const void *data; /* a string, which may end early at a NUL, or an array of uintptr_t */
};

struct trace_synth *trace_synth_find(struct trace_span name);

/* Fires it in every instance, with a value for each field. Context: probe. */
void trace_synth_fire(struct trace_synth *synth, const struct trace_synth_value *values);

enum trace_synth_file {
	TRACE_SYNTHETIC_EVENTS,
	TRACE_DYNAMIC_EVENTS,
};

/* The two files, which differ only in spelling. A write's lines apply all or none. */
int trace_synth_write(enum trace_synth_file file, struct trace_span text,
		      struct trace_error *error);
void trace_synth_show(struct trace_text *text, enum trace_synth_file file);

/* Removes them all, or none if any is in use. */
int trace_synth_remove_all(struct trace_error *error);

#endif
