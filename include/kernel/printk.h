/* The kernel log, and panics. */
#ifndef KERNEL_PRINTK_H
#define KERNEL_PRINTK_H

#include <kernel/types.h>
#include <stdarg.h>

enum log_level {
	LOG_EMERG,
	LOG_ALERT,
	LOG_CRIT,
	LOG_ERR,
	LOG_WARNING,
	LOG_NOTICE,
	LOG_INFO,
	LOG_DEBUG
};

#define LOG_TEXT_MAX 224  /* longer messages are cut */
#define LOG_LINE_MAX 1024 /* holds any record from log_read_record() */

/* One call is one line; a final newline is optional. Context: any, also probes and NMIs. */
void log_printf(enum log_level level, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void log_vprintf(enum log_level level, const char *format, va_list arguments);

#define printk(...) log_printf(LOG_INFO, __VA_ARGS__)
#define pr_emerg(...) log_printf(LOG_EMERG, __VA_ARGS__)
#define pr_err(...) log_printf(LOG_ERR, __VA_ARGS__)
#define pr_warn(...) log_printf(LOG_WARNING, __VA_ARGS__)
#define pr_info(...) log_printf(LOG_INFO, __VA_ARGS__)

void panic(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

struct regs;
void panic_at(const struct regs *regs, const char *message) __attribute__((noreturn));

#define KASSERT(condition)                                                                      \
	do {                                                                                    \
		if (__builtin_expect(!(condition), 0))                                          \
			panic("assertion failed at %s:%d: %s", __FILE__, __LINE__, #condition); \
	} while (0)

/* For /dev/kmsg. Records are numbered in sequence; the queue is woken when there are new ones. */
struct wait_queue;
extern struct wait_queue log_readers;

u64 log_first_sequence(void);
u64 log_next_sequence(void);
bool log_readable(u64 sequence);

/*
 * Formats record *sequence as /dev/kmsg does, and advances. Gives the length, -EAGAIN if it is not
 * there yet, -EINVAL if it does not fit, or -EPIPE if it was overwritten, and then skips ahead.
 */
long log_read_record(u64 *sequence, char *buffer, size_t size);

/* Logs a line from user space, which may start with "<LEVEL>". */
void log_write_user(const char *text, size_t length);

/* Prints what the console has not yet shown. Context: task or interrupt. */
void console_flush(void);

/* For the kernel's start-up, timer and panic code. */
void console_set_quiet(void);
void log_tick(void);
void log_begin_panic(void);

#endif
