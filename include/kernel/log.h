/* The records of the kernel log, for its readers. */
#ifndef KERNEL_LOG_H
#define KERNEL_LOG_H

#include <kernel/printk.h>

#define LOG_RECORDS 512
#define LOG_PREFIX_MAX 32

#define LOG_PREFIXED_MAX (LOG_PREFIX_MAX + LOG_TEXT_MAX)

#define CONSOLE_ALL (LOG_DEBUG + 1)
#define CONSOLE_DEFAULT LOG_DEBUG
#define CONSOLE_PANICS_ONLY (LOG_EMERG + 1)

#define LEVEL_MASK 7

struct log_record {
	u64 stamp;
	u64 ns;
	u8 priority; /* the facility and the level */
	char text[LOG_TEXT_MAX];
};

void log_append(u8 priority, const char *text);
/* Gives 0, -EAGAIN if the record is not complete, or -EPIPE if it is gone. */
int log_copy_record(u64 sequence, struct log_record *copy);

/* The console shows the levels below it. */
void console_set_level(int level);

/* One record as syslog(2) gives it; nothing if it cannot be read. */
size_t log_syslog_line(u64 sequence, char line[static LOG_PREFIXED_MAX]);

#endif
