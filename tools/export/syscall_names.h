/* The names of system calls, which raw_syscalls events give only by number. */
#pragma once

#include <stdint.h>

/* The result lasts until the next call. */
const char *syscall_name(int64_t number);
