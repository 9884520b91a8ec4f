/* What syslog(2) needs of the log. */
#ifndef LOG_H
#define LOG_H

#include <kernel/printk.h>

#define LOG_RECORDS 512
#define LOG_PREFIX_MAX 32

#define LOG_PREFIXED_MAX (LOG_PREFIX_MAX + LOG_TEXT_MAX)

#define CONSOLE_ALL (LOG_DEBUG + 1)
#define CONSOLE_DEFAULT LOG_DEBUG
#define CONSOLE_PANICS_ONLY (LOG_EMERG + 1)

/* The console shows the levels below it. */
void console_set_level(int level);

/* One record as syslog(2) gives it; nothing if it cannot be read. */
size_t log_syslog_line(u64 sequence, char line[static LOG_PREFIXED_MAX]);

#endif
