/*
 * What the histograms' files share.
 *
 * A command is parsed (clauses.c, expression.c), which needs only its text and its event, and is
 * enough to tell which histogram it names. To make a new one, it is then bound to other histograms'
 * variables (variables.c) and to synthetic events (actions.c), given a table, and linked
 * (command.c). From then on it is immutable except where noted, and update.c runs it.
 */
#ifndef HIST_H
#define HIST_H

#include "table.h"
#include <trace/field.h>
#include <trace/hist.h>
#include <trace/names.h>
#include <trace/synth.h>

/* Linux's limits. */
#define HIST_KEYS_MAX 3
#define HIST_VALUES_MAX 3 /* with the hitcount, which is always the first */
#define HIST_SORTS_MAX 2
#define HIST_VARIABLES_MAX 16
#define HIST_REFERENCES_MAX 16
#define HIST_ACTIONS_MAX 8
#define HIST_DEPTH_MAX 3 /* of operators above an operand */
#define HIST_SIZE_MIN 128
#define HIST_SIZE_DEFAULT 2048
#define HIST_SIZE_MAX 131072
#define HIST_STRING_MAX 256
#define HIST_STACK_DEPTH 16

#define HIST_WORDS(bytes) (((bytes) + sizeof(uint64_t) - 1) / sizeof(uint64_t))

/* For "%.*s". */
#define HIST_SPAN(span) (int)trace_span_length(span), (span).at

enum hist_op {
	HIST_FIELD,
	HIST_CONSTANT,
	HIST_HITCOUNT,
	HIST_TIMESTAMP,
	HIST_CPU,
	HIST_STACKTRACE,
	HIST_TASK_NAME,
	HIST_VARIABLE,	    /* until it is bound, and becomes one of the two below */
	HIST_FOREIGN_FIELD, /* until it is bound, and becomes a reference */
	HIST_LOCAL,	    /* this histogram's variable number `index` */
	HIST_REFERENCE,	    /* its reference number `index` */
	HIST_NEGATE,
	HIST_ARITHMETIC,
};

enum hist_modifier {
	HIST_PLAIN,
	HIST_HEX,
	HIST_SYM,
	HIST_SYM_OFFSET,
	HIST_EXECNAME,
	HIST_SYSCALL,
	HIST_LOG2,
	HIST_BUCKETS,
	HIST_USECS,
	HIST_PERCENT,
	HIST_GRAPH,
	HIST_AS_STACK,
};

/* Where a term stands, which decides what it may be. */
enum hist_role {
	HIST_AS_KEY = 0x1,
	HIST_AS_VALUE = 0x2,
	HIST_AS_VARIABLE = 0x4,
	HIST_AS_PARAMETER = 0x8,
};

struct hist_type {
	enum {
		HIST_NUMBER,
		HIST_STRING,
		HIST_STACK
	} shape;
	enum {
		HIST_NO_UNIT,
		HIST_NANOSECONDS,
		HIST_MICROSECONDS
	} unit;
	uint16_t size; /* in bytes; it is stored in whole words */
	bool is_signed;
};

/* A node of an expression. Its spans are in the histogram's copy of the command. */
struct hist_term {
	enum hist_op op;
	enum hist_modifier modifier;
	struct hist_type type;
	char sign;	 /* of arithmetic */
	unsigned index;	 /* of a variable or a reference */
	uint64_t number; /* a constant, or the width of a bucket */
	const struct trace_field *field;
	struct hist_term *left, *right;
	struct trace_span text;		 /* all of it, as written */
	struct trace_span system, event; /* empty unless it is qualified */
	struct trace_span name;		 /* without "$" or a modifier */
	struct trace_span suffix;	 /* the modifier, with its dot */
	struct hist_term *next;		 /* parameter of the same action */
	struct hist_term *older;	 /* term of the same histogram */
};

/* A key or a value. Here and below, `offset` counts words from the start of an entry. */
struct hist_column {
	struct hist_term *term;
	unsigned offset;
};

struct hist_sort {
	const struct hist_column *column;
	bool descending;
};

/* An entry holds a pool handle for each variable. It names no item while the variable is unset. */
struct hist_variable {
	struct trace_span name;
	struct hist_term *term;
	unsigned offset;
};

/* A use of another histogram's variable. */
struct hist_reference {
	struct hist *owner;
	const struct hist_variable *variable;
	bool consumes; /* it is an operand, so reading it unsets it */
};

/*
 * For onmax and onchange, an entry has the handle of its tracked value: the one that last set the
 * action off, followed by what save() saved or by the address of the entry that took the snapshot.
 */
struct hist_action {
	enum {
		HIST_ONMATCH,
		HIST_ONMAX,
		HIST_ONCHANGE
	} handler;
	enum {
		HIST_TRACE,
		HIST_SAVE,
		HIST_SNAPSHOT
	} kind;
	struct trace_span text;
	struct trace_span argument; /* what is in the handler's brackets */
	struct trace_span synth_name;
	struct trace_binding *matched; /* by onmatch */
	struct hist_term *parameters;
	unsigned parameter_count;

	/* Set by binding. */
	struct trace_dynamic *synth; /* held */
	unsigned watched;	     /* the variable of onmax or onchange */
	unsigned offset, tracked_words;
};

/* All that a histogram has gathered. Clearing replaces it. */
struct hist_data {
	struct hist_table table;
	struct hist_pool contents[HIST_VARIABLES_MAX];
	struct hist_pool tracked[HIST_ACTIONS_MAX];
	uint64_t snapshot_tracked; /* atomic: a handle */
	uint64_t cut_off;	   /* atomic: synthetic events that its actions could not fire */
};

/* Histograms of one name share this. */
struct hist_store {
	struct hist_data *data; /* write: control; read: probe context */
	unsigned users;		/* control */
};

struct hist {
	struct trace_trigger trigger;
	bool paused;			   /* atomic */
	const struct trace_field *counted; /* if all that it does is count by this number */
	struct hist_store *store;

	char *command;
	char *identity; /* its definition in canonical form, for comparing */
	struct hist_term *newest_term;
	struct trace_span name;
	uint32_t size;
	const struct trace_clock *clock;
	bool uses_clock, uses_stack, hides_hitcount;

	unsigned key_count, value_count, sort_count, variable_count, reference_count, action_count;
	struct hist_column keys[HIST_KEYS_MAX], values[HIST_VALUES_MAX];
	struct hist_sort sorts[HIST_SORTS_MAX];
	struct hist_variable variables[HIST_VARIABLES_MAX];
	struct hist_reference references[HIST_REFERENCES_MAX];
	struct hist_action actions[HIST_ACTIONS_MAX];

	unsigned key_words;
	unsigned start_words;  /* the key, and then the task's name if a key has .execname */
	unsigned lookup_words; /* the most of start_words and the keys of histograms it reads */
	unsigned entry_words;
	unsigned most_parameters;

	/* Control. */
	unsigned readers; /* references to its variables */
	bool holds_snapshot;
	bool implicit;	/* it was made to carry a field to its readers, and goes with the last */
	bool destroyed; /* its instance is going, and it waits for its readers to be destroyed */
};

/* What a command asks for besides the definition. */
struct hist_request {
	bool pause, resume, clear;
};

static inline unsigned hist_term_words(const struct hist_term *term)
{
	return HIST_WORDS(term->type.size);
}

/* A stored stack ends at its first zero, if it has one. */
static inline uintptr_t hist_stack_frame(const uint64_t *stack, size_t index)
{
	return (uintptr_t)TRACE_READ_AS(uintptr_t, (const char *)stack + index * sizeof(uintptr_t));
}

static inline size_t hist_stack_depth(const uint64_t *stack)
{
	size_t depth = 0;

	while (depth < HIST_STACK_DEPTH && hist_stack_frame(stack, depth))
		depth++;
	return depth;
}

/* The histogram that a trigger is, or NULL. */
static inline struct hist *hist_of(const struct trace_trigger *trigger)
{
	return trigger->type->command == trace_hist_trigger.command ? (struct hist *)trigger : NULL;
}

/* The first histogram from this trigger on, or NULL. Context: any. */
static inline struct hist *hist_from(const struct trace_trigger *trigger)
{
	while (trigger && !hist_of(trigger))
		trigger = trace_acquire(trigger->next);
	return (struct hist *)trigger;
}

#define hist_for_each(each, binding)                                                  \
	for (struct hist *each = hist_from(trace_acquire((binding)->triggers)); each; \
	     each = hist_from(trace_acquire(each->trigger.next)))

/* clauses.c: `text` is the clauses, each after its colon. */
int hist_parse(struct hist *hist, struct trace_span text, struct hist_request *request,
	       struct trace_error *error);

/* expression.c. The variables' names and texts must be known; the histogram owns the terms. */
struct hist_term *hist_new_term(struct hist *hist, struct trace_span text);
int hist_parse_term(struct hist *hist, struct hist_term *term, enum hist_role role,
		    struct trace_error *error);
uint64_t hist_calculate(char sign, uint64_t left, uint64_t right);

/* operand.c */
int hist_parse_operand(struct hist *hist, struct hist_term *term, enum hist_role role,
		       struct trace_error *error);

/* variables.c */
const struct hist_variable *hist_find_variable(const struct hist *hist, struct trace_span name);
struct trace_binding *hist_find_event(const struct hist *hist, struct trace_span system,
				      struct trace_span name);
int hist_bind_variables(struct hist *hist, struct trace_error *error);
int hist_bind_parameter(struct hist *hist, const struct hist_action *action, struct hist_term *term,
			struct trace_error *error);

/* actions.c */
bool hist_is_action(struct trace_span clause);
int hist_parse_action(struct hist *hist, struct hist_action *action, struct trace_error *error);
int hist_bind_actions(struct hist *hist, struct trace_error *error);
void hist_release_actions(struct hist *hist);

/* store.c */
int hist_open_store(struct hist *hist, struct trace_error *error);
int hist_clear(struct hist *hist);
void hist_close_store(struct hist *hist);

/* update.c. Context: probe. */
void hist_fire(struct trace_trigger *trigger, const struct trace_hit *hit);

/* describe.c */
void hist_show_keys(struct trace_text *text, const struct hist *hist);
TRACE_HIDDEN void hist_show_identity(struct trace_text *text, const void *hist);
void hist_show_trigger(struct trace_text *text, const struct trace_trigger *trigger);

/* rows.c: the entries as they were at one reading, sorted. */
struct hist_row {
	const uint64_t *entry;
	uint64_t values[HIST_VALUES_MAX];
};

/* Memory from trace_port_alloc(), or NULL. */
struct hist_row *hist_read_rows(const struct hist *hist, size_t *count);

#endif
