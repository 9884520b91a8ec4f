/* An event with every kind of field. It appears as events/sample/sample_message. */
#ifndef TRACE_EVENTS_SAMPLE_H
#define TRACE_EVENTS_SAMPLE_H

#include <kernel/string.h>
#include <kernel/task.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM sample

/* Tools parse the text of TP_printk, so its constants are macros and not enums. */
#define SAMPLE_HAS_SPACE 0x1
#define SAMPLE_HAS_DIGIT 0x2

/* clang-format off */

TRACE_EVENT(sample_message,
	TP_PROTO(const char *text, unsigned int flags, const void *sender),
	TP_ARGS(text, flags, sender),

	/* The record's layout. Filters, triggers and histograms know the fields by these names. */
	TP_STRUCT__entry(
		__field(int, length)
		__field(unsigned int, flags)
		__field(const void *, sender)
		__array(char, writer, TASK_COMM_LEN)
		__string(text, text)
		__string_len(word, text, strcspn(text, " "))
		__dynamic_array(u8, bytes, strlen(text) + 1)
	),

	/* Fills the record in, in probe context. */
	TP_fast_assign(
		__entry->length = (int)strlen(text);
		__entry->flags = flags;
		__entry->sender = sender;
		task_copy_comm(__entry->writer, current);
		__assign_str(text);
		__assign_str(word);
		memcpy(__get_dynamic_array(bytes), text, __get_dynamic_array_len(bytes));
	),

	/* Runs later, when the trace is read, so it uses nothing but the record. */
	TP_printk("writer=%s text=%s word=%s length=%d (%s) flags=%s bytes=%u first=%#x sender=%ps",
		__entry->writer, __get_str(text), __get_str(word), __entry->length,
		__print_symbolic(__entry->length % 2, { 0, "even" }, { 1, "odd" }),
		__print_flags(__entry->flags, "|",
			{ SAMPLE_HAS_SPACE, "SPACE" }, { SAMPLE_HAS_DIGIT, "DIGIT" }),
		__get_dynamic_array_len(bytes), ((u8 *)__get_dynamic_array(bytes))[0],
		__entry->sender)
);

/* clang-format on */

#endif
