/* The helpers of TP_printk. Each builds its string after the earlier ones in one scratch text. */
#include <trace/print_macros.h>

static const char *finish(struct trace_text *scratch, size_t start)
{
	trace_text_string(scratch);
	scratch->length++;
	return start < scratch->size ? scratch->data + start : "";
}

const char *(__print_flags)(unsigned long long flags, const char *delimiter,
			    const struct trace_value_name *names, struct trace_text *scratch)
{
	size_t start = scratch->length;
	const char *before = "";

	for (; names->name && flags; names++) {
		if (!names->value || (flags & names->value) != names->value)
			continue;
		trace_printf(scratch, "%s%s", before, names->name);
		flags &= ~names->value;
		before = delimiter ? delimiter : "";
	}
	if (flags)
		trace_printf(scratch, "%s0x%llx", before, flags);
	return finish(scratch, start);
}

const char *(__print_symbolic)(unsigned long long value, const struct trace_value_name *names,
			       struct trace_text *scratch)
{
	size_t start = scratch->length;

	for (; names->name; names++) {
		if (names->value == value)
			return names->name;
	}
	trace_printf(scratch, "0x%llx", value);
	return finish(scratch, start);
}

static const char *print_bytes(const uint8_t *bytes, size_t length, const char *separator,
			       struct trace_text *scratch)
{
	size_t start = scratch->length;

	for (size_t i = 0; i < length; i++)
		trace_printf(scratch, "%s%02x", i ? separator : "", bytes[i]);
	return finish(scratch, start);
}

const char *(__print_hex)(const void *bytes, size_t length, struct trace_text *scratch)
{
	return print_bytes(bytes, length, " ", scratch);
}

const char *(__print_hex_str)(const void *bytes, size_t length, struct trace_text *scratch)
{
	return print_bytes(bytes, length, "", scratch);
}

const char *(__print_array)(const void *array, size_t count, size_t size,
			    struct trace_text *scratch)
{
	size_t start = scratch->length;

	trace_putc(scratch, '{');
	for (size_t i = 0; i < count && size <= sizeof(uint64_t); i++) {
		unsigned long long element = 0;

		__builtin_memcpy(&element, (const char *)array + i * size, size);
		trace_printf(scratch, "%s0x%llx", i ? "," : "", element);
	}
	trace_putc(scratch, '}');
	return finish(scratch, start);
}
