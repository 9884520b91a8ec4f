/* The names of system calls, which raw_syscalls events give only by number. */
#pragma once

#include "record.h"

/*
 * Names the call in a record of raw_syscalls, until the next call of this. `is_64_bit` is kept by
 * each thread, and starts false.
 */
const char *syscall_name(const struct record *record, int64_t number, bool *is_64_bit);
