/* What the fuzz targets share. Any input may be refused; none may break a promise. */
#ifndef FUZZ_H
#define FUZZ_H

#include <trace/parse.h>

/* Each target defines this: it tries one input, and leaves nothing behind. */
void fuzz(struct trace_span input);

/* Ends the run, and so has libFuzzer keep the input. */
__attribute__((noreturn, format(printf, 1, 2))) void fuzz_fail(const char *format, ...);

#define PROMISE(condition) \
	((condition) ? (void)0 : fuzz_fail("%s:%d: not so: %s", __FILE__, __LINE__, #condition))

/* Notes that this input got past the parser, as every seed must. */
void fuzz_accepted(void);

/* A block of exactly that size, so that reading past it, or after fuzz_release(), is caught. */
struct trace_span fuzz_copy(struct trace_span text);
void fuzz_release(struct trace_span copy);

#endif
