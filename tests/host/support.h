/* What the host tests share: cmocka, a few events, and a fresh instance for each test. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <host_port.h>
#include <stdlib.h>
#include <string.h>
#include <trace/enable.h>
#include <trace/tracepoint.h>

#define TRACE_SYSTEM sample
#define SAMPLE_URGENT 0x4

/* clang-format off */

DECLARE_EVENT_CLASS(number,
	TP_PROTO(int value),
	TP_ARGS(value),
	TP_STRUCT__entry(__field(int, value)),
	TP_fast_assign(__entry->value = value;),
	TP_printk("value=%d", __entry->value)
);

DEFINE_EVENT(number, first, TP_PROTO(int value), TP_ARGS(value));
DEFINE_EVENT(number, second, TP_PROTO(int value), TP_ARGS(value));

#undef TRACE_SYSTEM
#define TRACE_SYSTEM other

TRACE_EVENT(everything,
	TP_PROTO(const char *name, unsigned long flags, const short *list, size_t count),
	TP_ARGS(name, flags, list, count),
	TP_STRUCT__entry(
		__field(bool, some)
		__field(unsigned long, flags)
		__array(char, tag, 4)
		__string(name, name)
		__dynamic_array(short, list, count)
	),
	TP_fast_assign(
		__entry->some = count > 0;
		__entry->flags = flags;
		memcpy(__entry->tag, "abc", 4);
		__assign_str(name);
		for (size_t i = 0; i < count; i++)
			((short *)__get_dynamic_array(list))[i] = list[i];
	),
	TP_printk("%s %s flags=%s kind=%s bytes=%u first=%d", __entry->tag, __get_str(name),
		  __print_flags(__entry->flags, "|", { 1, "A" }, { SAMPLE_URGENT, "URGENT" }),
		  __print_symbolic(__entry->flags, { 0, "none" }, { 1, "one" }),
		  __get_dynamic_array_len(list),
		  __entry->some ? *(short *)__get_dynamic_array(list) : 0)
);

/* clang-format on */

extern struct trace_instance *instance; /* the current test's */
extern struct trace_error error;	/* of the last command */

int start_instance(void **state);
int stop_instance(void **state);

#define instance_test(name) cmocka_unit_test_setup_teardown(name, start_instance, stop_instance)

int enable(const char *patterns);
struct trace_binding *binding(const char *system, const char *name);

/* A text that is empty again, and its contents as a string. */
struct trace_text *fresh_text(void);
const char *shown(void);

/* The instance's records as text: whole lines, or only what follows the time. */
const char *read_lines(bool consuming);
const char *read_bodies(bool consuming);

/* The same numbers on every run. */
uint32_t random_below(uint32_t limit);
void random_seed(uint64_t seed);

#endif
