/* trace_printk(): a line in the first instance's trace, formatted when the trace is read. */
#ifndef TRACE_PRINTK_H
#define TRACE_PRINTK_H

#include <trace/base.h>
TRACE_BEGIN_C

#define TRACE_PRINTK_ARGUMENTS 12 /* with more, a line is formatted at once */

/* What one call keeps from its first run. It starts as zeros. */
struct trace_printk_site {
	const char *format; /* atomic: the legend's copy; the rest is set before it */
	bool is_plain;	    /* its text needs no formatting or escapes */
	uint8_t count;
	uint8_t kinds[TRACE_PRINTK_ARGUMENTS];
};

/* Registers ftrace:bprint and ftrace:bputs. Until then, lines are formatted at once. */
int trace_printk_init(void);

/*
 * Records up to 255 bytes of text, or of arguments, with strings copied. The macro puts off the
 * formatting of a literal format; the function formats at once. Context: any.
 */
TRACE_PRINTF(1, 2) void(trace_printk)(const char *format, ...);
TRACE_PRINTF(2, 3) void trace_printk_at(struct trace_printk_site *site, const char *format, ...);

/* It must be settled before inlining, which could give one site several constant formats. */
#ifdef __cplusplus
#define TRACE_CONSTANT(name, value) constexpr bool name = (value)
#else
#define TRACE_CONSTANT(name, value) \
	enum {                      \
		name = (value)      \
	}
#endif

#define trace_printk(format, ...)                                           \
	({                                                                  \
		TRACE_CONSTANT(__trace_kept, __builtin_constant_p(format)); \
		static struct trace_printk_site __site;                     \
		if (__trace_kept)                                           \
			trace_printk_at(&__site, format, ##__VA_ARGS__);    \
		else                                                        \
			(trace_printk)(format, ##__VA_ARGS__);              \
		trace_barrier(); /* no tail call, which hides the caller */ \
	})

TRACE_END_C
#endif
