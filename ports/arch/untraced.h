/*
 * Keeps the compiler from giving function entries to the rest of a file, so that the core needs no
 * flags of its own. `make core-dist` starts each source with this header, and ends it with
 * TRACE_UNTRACED_END. It comes before every other header, so it sees only the command line's
 * settings.
 */
#ifndef TRACE_UNTRACED_H
#define TRACE_UNTRACED_H

#if defined(TRACE_WITH_FUNCTIONS) && TRACE_WITH_FUNCTIONS && !defined(__cplusplus)
#define TRACE_UNTRACED 1
#ifdef __clang__
#pragma clang attribute push(__attribute__((patchable_function_entry(0))), apply_to = function)
#define TRACE_UNTRACED_END _Pragma("clang attribute pop")
#else
/* The pragma forgets -ffreestanding, and GCC would then turn loops into calls of strlen(). */
#pragma GCC optimize("patchable-function-entry=0", "no-tree-loop-distribute-patterns")
#endif
#endif

#ifndef TRACE_UNTRACED_END
#define TRACE_UNTRACED_END
#endif

#endif
