/* What every part of the core uses: error numbers, atomics and a few string helpers. */
#ifndef TRACE_BASE_H
#define TRACE_BASE_H

#include <stddef.h>
#include <trace/atomic.h>
#include <trace/version.h>

#ifdef __cplusplus
#include <trace/cxx.h>
#else
#define TRACE_BEGIN_C
#define TRACE_END_C
#define TRACE_CLASS class
#endif

/* Returned negated. The values are Linux's, so a kernel with its ABI passes them straight on. */
enum {
	TRACE_ENOENT = 2,
	TRACE_EBADF = 9,
	TRACE_ENOMEM = 12,
	TRACE_EBUSY = 16,
	TRACE_EEXIST = 17,
	TRACE_EINVAL = 22,
	TRACE_ENOSPC = 28,
	TRACE_EDOM = 33,
	TRACE_ERANGE = 34,
};

/* For a function whose address another file takes: position-independent code then needs no GOT. */
#define TRACE_HIDDEN __attribute__((__visibility__("hidden")))

/* For all that firing an event runs: a copy out of line, in a traced file, would be traced. */
#define TRACE_INLINE static inline __attribute__((__always_inline__))
#define TRACE_PRINTF(at, first) __attribute__((__format__(__printf__, at, first)))
#define trace_likely(condition) __builtin_expect(!!(condition), 1)
#define trace_unlikely(condition) __builtin_expect(!!(condition), 0)

#define TRACE_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TRACE_PASTE_(a, b) a##b
#define TRACE_PASTE(a, b) TRACE_PASTE_(a, b)
#define TRACE_QUOTE_(...) #__VA_ARGS__
#define TRACE_QUOTE(...) TRACE_QUOTE_(__VA_ARGS__)
#define TRACE_UNWRAP(...) __VA_ARGS__

/* Walks a list that is linked through `next`. */
#define trace_for_each(item, first) \
	for (__typeof__(&*(first)) item = (first); item; item = item->next)

TRACE_INLINE size_t trace_strnlen(const char *string, size_t limit)
{
	size_t length = 0;

	while (length < limit && string[length])
		length++;
	return length;
}

TRACE_INLINE size_t trace_strlen(const char *string)
{
	return trace_strnlen(string, SIZE_MAX);
}

static inline int trace_strcmp(const char *a, const char *b)
{
	for (size_t i = 0;; i++)
		if (a[i] != b[i] || !a[i])
			return (unsigned char)a[i] - (unsigned char)b[i];
}

#endif
