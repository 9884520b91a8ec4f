/*
 * bpf_trace_printk(), bpf_trace_vprintk() and bpf_snprintf().
 *
 * The format may lie in a map that another CPU is changing. So each conversion is copied as it is
 * checked, and only the copy reaches the formatter.
 */
#include "helpers.h"
#include <kernel/preempt.h>
#include <kernel/string.h>
#include <trace/enable.h>
#include <trace/events/bpf_trace.h>

#define LINE_SIZE 1024
#define STRING_SIZE 512
#define VALUES_MAX 12
#define FLAGS_MAX 4
#define WIDTH_DIGITS_MAX 3

/* One for each of task, interrupt and NMI, so a program on the event itself cannot print. */
static struct scratch {
	bool busy;
	char line[LINE_SIZE], string[STRING_SIZE];
} scratches[MAX_CPUS][CONTEXT_LEVELS];

enum value_kind {
	INT,
	LONG,
	POINTER,
	STRING
};

/* Of two that start alike, the longer comes first. */
static const struct conversion {
	const char *name, *printed_as;
	enum value_kind kind;
	long (*read)(char *buffer, u64 size, u64 address);
} conversions[] = {
	{ "d", "d", INT, NULL },
	{ "i", "d", INT, NULL },
	{ "u", "u", INT, NULL },
	{ "x", "x", INT, NULL },
	{ "X", "X", INT, NULL },
	{ "c", "c", INT, NULL },
	{ "ld", "ld", LONG, NULL },
	{ "li", "ld", LONG, NULL },
	{ "lu", "lu", LONG, NULL },
	{ "lx", "lx", LONG, NULL },
	{ "lX", "lX", LONG, NULL },
	{ "lld", "ld", LONG, NULL },
	{ "lli", "ld", LONG, NULL },
	{ "llu", "lu", LONG, NULL },
	{ "llx", "lx", LONG, NULL },
	{ "llX", "lX", LONG, NULL },
	{ "s", "s", STRING, bpf_probe_read_str },
	{ "pks", "s", STRING, bpf_probe_read_kernel_str },
	{ "pus", "s", STRING, bpf_probe_read_user_str },
	{ "ps", "ps", POINTER, NULL },
	{ "pS", "pS", POINTER, NULL },
	{ "pB", "pS", POINTER, NULL },
	{ "px", "p", POINTER, NULL },
	{ "pK", "p", POINTER, NULL },
	{ "p", "p", POINTER, NULL },
};

struct printing {
	const char *format, *end; /* what is left of it */
	const u64 *values, *values_end;
	struct trace_text line;
	char *string;
};

static char peek(const struct printing *printing)
{
	return printing->format < printing->end ? READ_ONCE(*printing->format) : '\0';
}

static void copy_run(struct printing *printing, struct trace_text *copy, const char *set, int limit)
{
	for (char next; limit-- && (next = peek(printing)) && strchr(set, next); printing->format++)
		trace_putc(copy, next);
}

static const struct conversion *take_conversion(struct printing *printing)
{
	for (size_t i = 0; i < ARRAY_SIZE(conversions); i++) {
		size_t length = strlen(conversions[i].name);

		if (length <= (size_t)(printing->end - printing->format) &&
		    !memcmp(printing->format, conversions[i].name, length)) {
			printing->format += length;
			return &conversions[i];
		}
	}
	return NULL;
}

static int print_value(struct printing *printing)
{
	char bytes[sizeof("%lld") + FLAGS_MAX + WIDTH_DIGITS_MAX];
	struct trace_text copy = trace_text_on(bytes, sizeof(bytes));
	const struct conversion *conversion;
	const char *format;
	u64 value;

	trace_putc(&copy, '%');
	copy_run(printing, &copy, "0+- ", FLAGS_MAX);
	if (peek(printing) != '0')
		copy_run(printing, &copy, "0123456789", WIDTH_DIGITS_MAX);
	conversion = take_conversion(printing);
	if (!conversion || printing->values == printing->values_end)
		return -EINVAL;
	/* A letter would name a kind of pointer that is not known here. */
	if (conversion->kind == POINTER && trace_is_name_character(peek(printing)))
		return -EINVAL;
	trace_puts(&copy, conversion->printed_as);
	format = trace_text_string(&copy);
	value = *printing->values++;

	switch (conversion->kind) {
	case INT:
		trace_printf(&printing->line, format, (int)value);
		break;
	case LONG:
		trace_printf(&printing->line, format, value);
		break;
	case POINTER:
		trace_printf(&printing->line, format, (void *)value);
		break;
	case STRING:
		conversion->read(printing->string, STRING_SIZE, value);
		trace_printf(&printing->line, format, printing->string);
		break;
	}
	return 0;
}

static bool is_text(char character)
{
	return (character >= ' ' && character <= '~') || (character >= '\t' && character <= '\r');
}

static int print_all(struct printing *printing)
{
	for (char next; (next = peek(printing));) {
		printing->format++;
		if (!is_text(next))
			return -EINVAL;
		if (next == '%' && peek(printing) != '%') {
			if (print_value(printing))
				return -EINVAL;
			continue;
		}
		printing->format += next == '%';
		trace_putc(&printing->line, next);
	}
	return printing->format < printing->end ? 0 : -EINVAL;
}

/* Gives the whole line's length. Unless that is an errno, the caller must clear `busy`. */
static long print_line(struct scratch *scratch, const char *format, u64 size, const u64 *values,
		       u64 values_size)
{
	struct printing printing = { format,
				     format + size,
				     values,
				     values + values_size / sizeof(*values),
				     trace_text_on(scratch->line, sizeof(scratch->line)),
				     scratch->string };

	if (values_size % sizeof(*values) || values_size > VALUES_MAX * sizeof(*values))
		return -EINVAL;
	if (scratch->busy)
		return -EBUSY;
	scratch->busy = true;
	if (print_all(&printing)) {
		scratch->busy = false;
		return -EINVAL;
	}
	trace_text_string(&printing.line);
	return (long)printing.line.length;
}

long bpf_snprintf(char *buffer, u64 size, const char *format, const u64 *values, u64 values_size)
{
	struct scratch *scratch = &scratches[cpu_id()][context_level()];
	long length = print_line(scratch, format, strlen(format) + 1, values, values_size);

	memset(buffer, 0, size);
	if (length < 0)
		return length;
	if (size)
		memcpy(buffer, scratch->line, min_t(u64, min_t(u64, size, LINE_SIZE) - 1, length));
	scratch->busy = false;
	return length + 1;
}

long bpf_trace_vprintk(const char *format, u64 size, const u64 *values, u64 values_size)
{
	struct scratch *scratch = &scratches[cpu_id()][context_level()];
	long length = print_line(scratch, format, size, values, values_size);

	if (length < 0)
		return length;
	trace_bpf_trace_printk(scratch->line);
	scratch->busy = false;
	return length;
}

long bpf_trace_printk(const char *format, u64 size, u64 first, u64 second, u64 third)
{
	const u64 values[] = { first, second, third };

	return bpf_trace_vprintk(format, size, values, sizeof(values));
}

static bool prints(const struct bpf_insn *insn)
{
	return insn->code == (BPF_JMP | BPF_CALL) && !insn->src &&
	       (insn->imm == BPF_FUNC_trace_printk || insn->imm == BPF_FUNC_trace_vprintk);
}

int bpf_printk_prepare(const struct bpf_code *code)
{
	u32 i = 0;
	int err;

	while (i < code->count && !(code->facts[i].reached && prints(&code->insns[i])))
		i++;
	if (i == code->count)
		return 0;
	trace_port_lock();
	err = trace_enable_system(trace_instances, "bpf_trace", true);
	trace_port_unlock();
	return err;
}
