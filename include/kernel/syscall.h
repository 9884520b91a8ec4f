/*
 * System calls. One SYSCALL_DEFINEn(name, type, argument, ...) gives a call its table entry, its
 * function __x64_sys_NAME(regs), and its two events, syscalls:sys_enter_NAME and sys_exit_NAME.
 */
#ifndef KERNEL_SYSCALL_H
#define KERNEL_SYSCALL_H

#include <arch/regs.h>
#include <kernel/table.h>
#include <kernel/types.h>
#include <trace/tracepoint.h>
#include <uapi/errno.h>
#include <uapi/unistd.h>

#define SYSCALL_ARGS 6

struct syscall {
	long number;
	long (*run)(const struct pt_regs *regs);
	struct tracepoint *exit;
};

/* Every argument is recorded as a whole register, whatever its type. */
struct syscall_trace_enter {
	struct trace_entry ent;
	int nr;
	unsigned long args[];
};

/* Knows all of Linux's calls, and gives NULL for any other number. Context: any. */
const char *syscall_name(long number);

/* Context: task, with interrupts on. */
long syscall_dispatch(struct pt_regs *regs);

/* Fires the exit events of a new task, which returns 0 from a call that it never entered. */
void syscall_return_in_child(struct pt_regs *regs);

/* Names an unsupported flag or request in the kernel log, once for each place that uses it. */
#define syscall_unsupported(what)                \
	do {                                     \
		static bool named;               \
		syscall_name_once(&named, what); \
	} while (0)

void syscall_name_once(bool *named, const char *what);

/* What the macros below share, from kernel/tracing/syscall_events.c. */
typedef void syscall_enter_probe(void *data, long number, const struct pt_regs *regs);
typedef void syscall_exit_probe(void *data, long number, long result);
syscall_enter_probe syscall_each_enter;
syscall_exit_probe syscall_each_exit;
void syscall_fire_enter(struct tracepoint *__which, long number, const struct pt_regs *regs);
void syscall_fire_exit(struct tracepoint *__which, long number, long result);
syscall_enter_probe syscall_write0, syscall_write1, syscall_write2, syscall_write3, syscall_write4,
	syscall_write5, syscall_write6;
void syscall_print_enter(struct trace_text *text, const struct trace_event *event,
			 const void *bytes);
const struct trace_event_class *syscall_exit_class(void);

/* clang-format off */

/* SYSCALL_EACHn(m, comma, type, name, ...) is m(index, type, name) for each argument. */
#define SYSCALL_EACH0(m, comma, ...)
#define SYSCALL_EACH1(m, comma, t0, a0) m(0, t0, a0)
#define SYSCALL_EACH2(m, comma, t0, a0, t1, a1) m(0, t0, a0) comma() m(1, t1, a1)
#define SYSCALL_EACH3(m, comma, t0, a0, t1, a1, t2, a2) \
	SYSCALL_EACH2(m, comma, t0, a0, t1, a1) comma() m(2, t2, a2)
#define SYSCALL_EACH4(m, comma, t0, a0, t1, a1, t2, a2, t3, a3) \
	SYSCALL_EACH3(m, comma, t0, a0, t1, a1, t2, a2) comma() m(3, t3, a3)
#define SYSCALL_EACH5(m, comma, t0, a0, t1, a1, t2, a2, t3, a3, t4, a4) \
	SYSCALL_EACH4(m, comma, t0, a0, t1, a1, t2, a2, t3, a3) comma() m(4, t4, a4)
#define SYSCALL_EACH6(m, comma, t0, a0, t1, a1, t2, a2, t3, a3, t4, a4, t5, a5) \
	SYSCALL_EACH5(m, comma, t0, a0, t1, a1, t2, a2, t3, a3, t4, a4) comma() m(5, t5, a5)

#define SYSCALL_EACH0_WRITER syscall_write0
#define SYSCALL_EACH1_WRITER syscall_write1
#define SYSCALL_EACH2_WRITER syscall_write2
#define SYSCALL_EACH3_WRITER syscall_write3
#define SYSCALL_EACH4_WRITER syscall_write4
#define SYSCALL_EACH5_WRITER syscall_write5
#define SYSCALL_EACH6_WRITER syscall_write6

#define SYSCALL_COMMA() ,
#define SYSCALL_COMMA_TEXT() ", "
#define SYSCALL_NOTHING()

#define SYSCALL_PARAMETER(index, type, name) type name
#define SYSCALL_ARGUMENT(index, type, name) (type)regs_syscall_argument(regs, index)
#define SYSCALL_CONVERSION(index, type, name) #name ": 0x%08lx"
#define SYSCALL_VALUE(index, type, name) ", ((unsigned long)(REC->" #name "))"
#define SYSCALL_FIELD(index, field_type, field_name)				\
	{ .type = #field_type, .name = #field_name, .size = sizeof(long),	\
	  .offset = offsetof(struct syscall_trace_enter, args[index]) },
#define SYSCALL_NUMBER_FIELD							\
	{ .type = "int", .name = "__syscall_nr", .size = sizeof(int), .is_signed = true, \
	  .offset = offsetof(struct syscall_trace_enter, nr) }

#define SYSCALL_EVENTS(call, each, ...)						\
	static const struct trace_event_class *syscall_class_##call(void)	\
	{									\
		static const struct trace_field fields[] = {			\
			SYSCALL_NUMBER_FIELD, each(SYSCALL_FIELD, SYSCALL_NOTHING, __VA_ARGS__) \
		};								\
		static const struct trace_event_class class = {			\
			.fields = fields,					\
			.field_count = TRACE_COUNT(fields),			\
			.print_format =						\
				"\"" each(SYSCALL_CONVERSION, SYSCALL_COMMA_TEXT, __VA_ARGS__) \
				"\"" each(SYSCALL_VALUE, SYSCALL_NOTHING, __VA_ARGS__), \
			.probe = (trace_function *)each##_WRITER,		\
			.print = syscall_print_enter,				\
		};								\
		return &class;							\
	}									\
	TRACE_LIST_TRACEPOINT(sys_enter_##call, syscall_each_enter, );	\
	TRACE_LIST_TRACEPOINT(sys_exit_##call, syscall_each_exit, );	\
	TRACE_LIST_EVENT("syscalls", sys_enter_##call, syscall_class_##call,	\
			 TRACE_EVENT_UNLABELLED);				\
	TRACE_LIST_EVENT("syscalls", sys_exit_##call, syscall_exit_class, TRACE_EVENT_UNLABELLED)

#define SYSCALL_ENTRY(call, parameters, each, ...)				\
	static __always_inline long sys_##call parameters;			\
	SYSCALL_EVENTS(call, each, __VA_ARGS__);				\
	static long __x64_sys_##call(const struct pt_regs *regs)		\
	{									\
		long result;							\
										\
		if (trace_site_on(__tracepoint_sys_enter_##call))		\
			syscall_fire_enter(&__tracepoint_sys_enter_##call, __NR_##call, regs); \
		result = sys_##call(each(SYSCALL_ARGUMENT, SYSCALL_COMMA, __VA_ARGS__)); \
		if (trace_site_on(__tracepoint_sys_exit_##call))		\
			syscall_fire_exit(&__tracepoint_sys_exit_##call, __NR_##call, result); \
		return result;							\
	}									\
	TABLE_ENTRY(syscall) = {						\
		__NR_##call, __x64_sys_##call, &__tracepoint_sys_exit_##call \
	};									\
	static __always_inline long sys_##call parameters

#define SYSCALL_DEFINE(call, each, ...) \
	SYSCALL_ENTRY(call, (each(SYSCALL_PARAMETER, SYSCALL_COMMA, __VA_ARGS__)), each, __VA_ARGS__)

#define SYSCALL_DEFINE0(call) SYSCALL_ENTRY(call, (void), SYSCALL_EACH0, )
#define SYSCALL_DEFINE1(call, ...) SYSCALL_DEFINE(call, SYSCALL_EACH1, __VA_ARGS__)
#define SYSCALL_DEFINE2(call, ...) SYSCALL_DEFINE(call, SYSCALL_EACH2, __VA_ARGS__)
#define SYSCALL_DEFINE3(call, ...) SYSCALL_DEFINE(call, SYSCALL_EACH3, __VA_ARGS__)
#define SYSCALL_DEFINE4(call, ...) SYSCALL_DEFINE(call, SYSCALL_EACH4, __VA_ARGS__)
#define SYSCALL_DEFINE5(call, ...) SYSCALL_DEFINE(call, SYSCALL_EACH5, __VA_ARGS__)
#define SYSCALL_DEFINE6(call, ...) SYSCALL_DEFINE(call, SYSCALL_EACH6, __VA_ARGS__)

/* clang-format on */

#endif
