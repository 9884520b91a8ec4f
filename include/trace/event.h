/* Events: a tracepoint, the layout of its records and how they print. */
#ifndef TRACE_EVENT_H
#define TRACE_EVENT_H

#include <trace/parse.h>
#include <trace/probe.h>
#include <trace/text.h>
TRACE_BEGIN_C

enum trace_field_kind {
	TRACE_FIELD_SCALAR,
	TRACE_FIELD_ARRAY,    /* of `count` elements; with 0, it runs to the record's end */
	TRACE_FIELD_DYNAMIC,  /* a location: length << 16 | offset in the record */
	TRACE_FIELD_RELATIVE, /* the same, with the offset from the field's end */
};

struct trace_field {
	const char *type; /* of one element */
	const char *name;
	uint16_t offset;
	uint16_t size;
	uint16_t count;
	uint8_t kind;
	bool is_signed;
};

struct trace_event;

/* What events with one layout share. Immutable. */
struct trace_event_class {
	const struct trace_field *fields; /* after the common ones */
	size_t field_count;
	const char *print_format;
	trace_function *probe; /* writes a record; its data is a struct trace_binding */
	trace_function *aside; /* what that calls if the binding has a slow path; or NULL */
	void (*print)(struct trace_text *text, const struct trace_event *event, const void *record);
};

#define TRACE_EVENT_UNLABELLED 0x1 /* its text is not preceded by its name */
#define TRACE_EVENT_INTERNAL 0x2   /* written by the core itself; cannot be enabled */
#define TRACE_EVENT_NO_TRIGGERS 0x4
#define TRACE_EVENT_TOMBSTONE 0x8 /* only the layout of one that was removed */
#define TRACE_EVENT_DYNAMIC 0x10  /* it starts a struct trace_dynamic */

struct trace_event {
	const char *system;			     /* immutable */
	const char *name;			     /* immutable */
	const struct trace_event_class *TRACE_CLASS; /* fixed while registered */
	struct tracepoint *tracepoint;		     /* immutable; NULL if the core writes it */
	uint16_t flags;				     /* immutable */
	uint16_t id;				     /* fixed while registered */
	uint16_t name_length;			     /* fixed while it has an id */
	uint64_t serial;    /* fixed while registered; never given to another */
	uint16_t other_pid; /* set at start-up: offset of a second pid that pid lists test, or 0 */
	char *format; /* control: the format file, kept for recovery once it may have records */
	bool hidden;  /* control: its image is coming or going, so it cannot be found */
	struct trace_event *tombstone;	 /* control: made ahead, so that it can surely be removed */
	struct trace_binding *bindings;	 /* control: one for each instance */
	struct trace_event *next;	 /* control: sorted by system, then name */
	struct trace_event *children[2]; /* control: in a search tree */
};

/* An event as the macros leave it in `__trace_events`. */
struct trace_definition {
	const struct trace_event_class *(*TRACE_CLASS)(void);
	struct trace_event event;
};

extern struct trace_event *trace_events; /* control: the first in order */
extern const struct trace_field trace_common_fields[4];

/* Control. */
extern struct trace_event_ids {
	struct trace_event **events; /* by id: an event or its tombstone */
	unsigned size, unused;	     /* every id from `unused` up is free */
	void (*moved)(void);	     /* optional: called before the old table is freed */
} trace_event_ids;

static inline struct trace_event *trace_event_by_id(uint64_t id)
{
	return id < trace_event_ids.size ? trace_event_ids.events[id] : NULL;
}

/* For an event that stays for good. */
int trace_event_register(struct trace_event *event);

/* Only the second also gives one that is hidden. */
struct trace_event *trace_event_find(struct trace_span system, struct trace_span name);
struct trace_event *trace_event_named(const char *system, const char *name);

const struct trace_field *trace_event_field(const struct trace_event *event,
					    struct trace_span name);

struct trace_event *trace_first_in_system(const char *system);

/* The next event of this event's system, and the first of the next system; or NULL. */
struct trace_event *trace_next_in_system(const struct trace_event *event);
struct trace_event *trace_next_system(const struct trace_event *event);

/* The text of the `format` file. */
void trace_event_show_format(struct trace_text *text, const struct trace_event *event);

/* Makes sure that event->format holds that text. */
int trace_event_keep_format(struct trace_event *event);

/* The texts of `header_page` and `header_event`. */
void trace_show_page_layout(struct trace_text *text, uint32_t page_size);
void trace_show_record_layout(struct trace_text *text);

TRACE_END_C
#endif
