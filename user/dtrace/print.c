/* Values as text. */
#include <dtrace/dtrace.h>
#include <inttypes.h>
#include <lib/memory.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STACK_INDENT 14

char *probe_full_name(const struct d_probe *probe)
{
	return xasprintf("%s:%s:%s:%s", probe->parts[D_PROVIDER], probe->parts[D_MODULE],
			 probe->parts[D_FUNCTION], probe->parts[D_NAME]);
}

uint64_t field_integer(const struct d_field *field, const char *data)
{
	uint64_t value;

	memcpy(&value, data + field->offset, sizeof(value));
	return value;
}

void print_integer(const struct d_field *field, const char *data, int width)
{
	printf(field->type.is_signed ? "%*" PRId64 : "%*" PRIu64, width,
	       field_integer(field, data));
}

void print_string(const struct d_field *field, const char *data, int width)
{
	printf("%-*.*s", width, (int)field->type.size, data + field->offset);
}

void print_stack(const struct d_field *field, const char *data)
{
	const uint64_t *frames = (const uint64_t *)(data + field->offset);

	putchar('\n');
	for (size_t i = 0; i < field->type.size / sizeof(*frames) && frames[i]; i++) {
		char *name = symbol_name(frames[i]);

		printf("%*s%s\n", STACK_INDENT, "", name);
		free(name);
	}
}

static void print_text(const struct d_conversion *conversion, const char *text, size_t length)
{
	if (conversion->precision >= 0 && (size_t)conversion->precision < length)
		length = conversion->precision;
	printf(strchr(conversion->flags, '-') ? "%-*.*s" : "%*.*s", conversion->width, (int)length,
	       text);
}

static void print_number(const struct d_conversion *conversion, struct d_type type, uint64_t value)
{
	char letter = conversion->letter, format[sizeof(conversion->flags) + sizeof("%*.*lld")];

	if (letter == 'd' || letter == 'i')
		letter = type.is_signed ? 'd' : 'u';
	else if (type.size < sizeof(value))
		value &= (1ULL << type.size * 8) - 1;
	snprintf(format, sizeof(format), "%%%s*.*ll%c", conversion->flags,
		 letter == 'p' ? 'x' : letter);
	printf(format, conversion->width, conversion->precision, (unsigned long long)value);
}

static void print_conversion(const struct d_conversion *conversion, const struct d_field *field,
			     const char *data)
{
	const char *bytes = data + field->offset;

	if (conversion->letter == 's') {
		print_text(conversion, bytes, field->type.size);
	} else if (conversion->letter == 'c') {
		print_text(conversion, bytes, 1);
	} else if (conversion->letter == 'a') {
		char *name = symbol_name(field_integer(field, data));

		print_text(conversion, name, strlen(name));
		free(name);
	} else {
		print_number(conversion, field->type, field_integer(field, data));
	}
}

void print_formatted(const struct d_output *output, const char *data)
{
	const struct d_field *field = output->fields;

	for (const char *at = output->format; *at;) {
		struct d_conversion conversion;

		if (*at != '%') {
			putchar(*at++);
			continue;
		}
		at = d_parse_conversion(at + 1, &conversion);
		if (conversion.letter == '%')
			putchar('%');
		else
			print_conversion(&conversion, field++, data);
	}
}
