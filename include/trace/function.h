/*
 * Function entries. The compiler starts each traceable function with a NOP and lists it. While some
 * client wants a function, its NOP is a call to the port's trampoline, which calls the client.
 *
 * A client runs in probe context, and may call only what is TRACE_NOTRACE: so it cannot recurse.
 */
#ifndef TRACE_FUNCTION_H
#define TRACE_FUNCTION_H

#include <trace/image.h>
#include <trace/tracer.h>
TRACE_BEGIN_C

#define FTRACE_CLIENTS_MAX 32
#define FTRACE_FRAMES_MAX 160

struct ftrace_function {
	uintptr_t entry;  /* immutable: the address of its NOP */
	uint32_t clients; /* write: control; read: probe context. A bit for each that wants it */
	bool marked;	  /* control: while a set is being made */
	bool shunned;	  /* atomic: for a port to note that the tracer itself calls it */
	const char *name; /* control: see ftrace_name() */
};

/* The functions of one image, by address. */
struct ftrace_table {
	const struct trace_image *image;
	const char *module;	   /* NULL for the kernel; set with the names */
	struct ftrace_stat *stats; /* the profiler's: for each CPU, one for each function */
	struct ftrace_table *next; /* write: control; read: probe context */
	size_t count;
	struct ftrace_function functions[];
};

extern struct ftrace_table *ftrace_tables;

#define ftrace_for_each(function, table)                                  \
	trace_for_each(table, ftrace_tables)                              \
		for (struct ftrace_function *function = table->functions; \
		     function < table->functions + table->count; function++)

/* A call whose return a client waits for. */
struct ftrace_frame {
	uintptr_t *slot; /* where on the stack its return address is, which now leads to the port */
	uintptr_t caller; /* what was there */
	uintptr_t entry;
	union { /* the client's */
		struct {
			uint64_t start;
			uint64_t children; /* the time spent in its callees */
		};
		uint64_t arguments[6];
	};
	uint16_t depth, flags; /* the client's too, apart from FTRACE_SKIPS_SLEEP */
	uint32_t serial;       /* the client's; 0 while the frame is not whole */
};

#define FTRACE_SKIPS_SLEEP 0x1 /* `start` moves on by the time that the task is off its CPU */

/* A task's frames. Only it touches them, and an interrupt leaves them as it found them. */
struct ftrace_returns {
	struct ftrace_frame *top; /* the innermost, or else frames[0], which is all zero */
	uint32_t overruns;	  /* calls that were not followed, for want of room */
	uint64_t left_cpu;	  /* when */
	struct ftrace_frame frames[1 + FTRACE_FRAMES_MAX];
};

struct ftrace_client {
	/* First, for the trampoline, and atomic. `slot` holds the function's return address. */
	void (*enter)(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client);

	/* Optional: for a frame that it has pushed, unless it has been stopped since. It pops that.
	 */
	void (*leave)(uintptr_t value, struct ftrace_frame *frame, struct ftrace_returns *returns,
		      struct ftrace_client *client);

	bool (*wants)(const struct ftrace_client *client, uintptr_t entry); /* control */

	uint32_t serial; /* from preparing to stopping; its low bits are the client's number */
};

/* Gives -TRACE_EBUSY if there are too many, or -TRACE_ENOMEM. Starting or stopping must follow. */
int ftrace_prepare(struct ftrace_client *client);
void ftrace_start(struct ftrace_client *client);

/* When this returns, no CPU is in the client. */
void ftrace_stop(struct ftrace_client *client);

/* Asks the clients again what they want, and patches all that changes in one batch. */
void ftrace_update(void);

/* Has the trampoline call `wrapper`, whose `enter` must then call ftrace_inner's; NULL undoes it.
 */
void ftrace_wrap(struct ftrace_client *wrapper);
extern struct ftrace_client *ftrace_inner;

/* With false, no function is traced, whatever the clients want. */
extern bool ftrace_enabled;

const char *ftrace_name(struct ftrace_table *table, struct ftrace_function *function);

/* Gives the table too, unless that is NULL. Context: probe or control. */
struct ftrace_function *ftrace_find(uintptr_t entry, struct ftrace_table **found);

/* For the port. Context: probe. */

/* What its entry trampoline calls. It must then see that the entry is still patched. */
extern struct ftrace_client *ftrace_target;

/* For its return trampoline, with a word in `slot`'s place: puts the real address back there. */
void ftrace_return(uintptr_t value);

/* The real return address for a slot of the current task's stack. Context: any. */
uintptr_t ftrace_caller(const uintptr_t *slot);

/* The same for the task that has these returns, which must stay off the CPU meanwhile. */
uintptr_t ftrace_caller_in(const struct ftrace_returns *returns, const uintptr_t *slot);

/* The current task leaves its CPU, and takes one again. */
void ftrace_switch_out(void);
void ftrace_switch_in(void);

TRACE_END_C
#endif
