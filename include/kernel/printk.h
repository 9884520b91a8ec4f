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

/* A message that starts with one of these has that level instead. */
#define KERN_SOH "\001"
#define KERN_EMERG KERN_SOH "0"
#define KERN_ALERT KERN_SOH "1"
#define KERN_CRIT KERN_SOH "2"
#define KERN_ERR KERN_SOH "3"
#define KERN_WARNING KERN_SOH "4"
#define KERN_NOTICE KERN_SOH "5"
#define KERN_INFO KERN_SOH "6"
#define KERN_DEBUG KERN_SOH "7"

/* A file may define it before its includes, to give all its messages a prefix. */
#ifndef pr_fmt
#define pr_fmt(format) format
#endif

#define printk(...) log_printf(LOG_WARNING, __VA_ARGS__)
#define pr_emerg(format, ...) log_printf(LOG_EMERG, pr_fmt(format), ##__VA_ARGS__)
#define pr_alert(format, ...) log_printf(LOG_ALERT, pr_fmt(format), ##__VA_ARGS__)
#define pr_crit(format, ...) log_printf(LOG_CRIT, pr_fmt(format), ##__VA_ARGS__)
#define pr_err(format, ...) log_printf(LOG_ERR, pr_fmt(format), ##__VA_ARGS__)
#define pr_warn(format, ...) log_printf(LOG_WARNING, pr_fmt(format), ##__VA_ARGS__)
#define pr_notice(format, ...) log_printf(LOG_NOTICE, pr_fmt(format), ##__VA_ARGS__)
#define pr_info(format, ...) log_printf(LOG_INFO, pr_fmt(format), ##__VA_ARGS__)

#ifdef DEBUG
#define pr_debug(format, ...) log_printf(LOG_DEBUG, pr_fmt(format), ##__VA_ARGS__)
#else
#define pr_debug(format, ...) (0 ? log_printf(LOG_DEBUG, pr_fmt(format), ##__VA_ARGS__) : (void)0)
#endif

void panic(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

struct pt_regs;
void panic_at(const struct pt_regs *regs, const char *format, ...)
	__attribute__((noreturn, format(printf, 2, 3)));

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

/* For the kernel's start-up, timer and panic code. */
void console_set_quiet(void);
void log_tick(void);
void log_begin_panic(void);

#endif
