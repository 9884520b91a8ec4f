/*
 * Why a write to a tracing file was refused. The kernel logs each cause in error_log, stamped with
 * the monotonic clock. Going by the stamps, the log is read only after a failure, so a write that
 * succeeds adds no file accesses to the trace being taken.
 */
#ifndef LIB_REFUSAL_H
#define LIB_REFUSAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The time to pass as `since`; take it before the write. */
uint64_t refusal_clock(void);
bool is_tracing_file(const char *path);
/* Prints to standard error the causes logged since then, if `path` is a tracing file. */
void refusal_explain(const char *path, uint64_t since);
/* Likewise for a module, whose causes are the warnings and errors in the kernel's log. */
void refusal_explain_from_kernel_log(uint64_t since);
/* Writes to the file `path`, open at `fd`. On failure, reports the errno and then the cause. */
bool write_or_explain(int fd, const char *path, const void *data, size_t length);

#endif
