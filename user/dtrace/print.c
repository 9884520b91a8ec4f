/* Values as text. */
#include <ctype.h>
#include <dtrace/dtrace.h>
#include <inttypes.h>
#include <lib/memory.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define STACK_INDENT 14
#define STAR_MAX 1024
#define SECOND 1000000000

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

size_t field_address_count(const struct d_field *field)
{
	return (field->type.size - field->type.is_user * sizeof(struct d_space)) / sizeof(uint64_t);
}

uint64_t *field_addresses(const struct d_field *field, const char *data, struct d_space **space)
{
	void *start = (char *)data + field->offset;

	*space = field->type.is_user ? start : NULL;
	return *space ? (void *)(*space + 1) : start;
}

static void print_stack(FILE *stream, const struct d_field *field, const char *data)
{
	size_t count = field_address_count(field);
	struct d_space *space;
	const uint64_t *frames = field_addresses(field, data, &space);

	fputc('\n', stream);
	for (size_t i = 0; i < count && frames[i]; i++) {
		char *name = symbol_name(space, frames[i], D_TO_OFFSET);

		fprintf(stream, "%*s%s\n", STACK_INDENT, "", name);
		free(name);
	}
}

static void print_text(FILE *stream, const struct d_conversion *conversion, const char *text,
		       size_t length)
{
	if (conversion->precision >= 0 && (size_t)conversion->precision < length)
		length = conversion->precision;
	fprintf(stream, strchr(conversion->flags, '-') ? "%-*.*s" : "%*.*s", conversion->width,
		(int)length, text);
}

static char *date_text(int64_t ns)
{
	time_t seconds = ns / SECOND;
	char text[64];

	strftime(text, sizeof(text), "%Y %b %e %H:%M:%S", localtime(&seconds));
	return xstrdup(text);
}

static char *escaped_text(const char *text, size_t size)
{
	static const char specials[] = "\a\b\f\n\r\t\v\\\"", letters[] = "abfnrtv\\\"";
	struct buffer result = { 0 };

	for (size_t i = 0; i < size && text[i]; i++) {
		const char *special = strchr(specials, text[i]);

		if (special)
			buffer_printf(&result, "\\%c", letters[special - specials]);
		else
			buffer_printf(&result, isprint((unsigned char)text[i]) ? "%c" : "\\%03o",
				      (unsigned char)text[i]);
	}
	return buffer_take(&result);
}

static void print_number(FILE *stream, const struct d_conversion *conversion, struct d_type type,
			 uint64_t value)
{
	char letter = conversion->letter, format[sizeof(conversion->flags) + sizeof("%*.*lld")];

	if (letter == 'd' || letter == 'i')
		letter = type.is_signed ? 'd' : 'u';
	else if (type.size < sizeof(value))
		value &= (1ULL << type.size * 8) - 1;
	snprintf(format, sizeof(format), "%%%s*.*ll%c", conversion->flags,
		 letter == 'p' ? 'x' : letter);
	fprintf(stream, format, conversion->width, conversion->precision,
		(unsigned long long)value);
}

void print_conversion(FILE *stream, const struct d_conversion *conversion,
		      const struct d_field *field, const char *data)
{
	const char *bytes = data + field->offset;
	char letter = conversion->letter, *text = NULL;
	struct d_space *space;

	if (field->type.kind == D_SYMBOL || letter == 'a') {
		uint64_t address = *field_addresses(field, data, &space);

		text = symbol_name(space, address, field->type.detail);
	} else if (letter == 'Y') {
		text = date_text((int64_t)field_integer(field, data));
	} else if (letter == 'S') {
		text = escaped_text(bytes, field->type.size);
	} else if (letter == 'k') {
		print_stack(stream, field, data);
	} else if (letter == 's' || letter == 'c') {
		print_text(stream, conversion, bytes, letter == 's' ? field->type.size : 1);
	} else {
		print_number(stream, conversion, field->type, field_integer(field, data));
	}
	if (text)
		print_text(stream, conversion, text, strlen(text));
	free(text);
}

void print_field(const struct d_field *field, const char *data, int width)
{
	struct d_conversion conversion = { "-", width, -1, false, 's' };

	if (field->type.kind == D_INTEGER)
		conversion = (struct d_conversion){ "", width, -1, false, 'd' };
	else if (field->type.kind == D_STACK)
		conversion.letter = 'k';
	print_conversion(stdout, &conversion, field, data);
}

const char *print_literal(FILE *stream, const char *format, struct d_conversion *conversion)
{
	while (*format) {
		if (*format != '%') {
			fputc(*format++, stream);
			continue;
		}
		format = d_parse_conversion(format + 1, conversion);
		if (conversion->letter != '%')
			return format;
		fputc('%', stream);
	}
	return NULL;
}

static int star_value(const struct d_field *field, const char *data)
{
	int value = (int)field_integer(field, data);

	return value > STAR_MAX ? STAR_MAX : value < -STAR_MAX ? -STAR_MAX : value;
}

void print_formatted(FILE *stream, const struct d_output *output, const char *data)
{
	const struct d_field *field = output->fields;
	struct d_conversion conversion;

	for (const char *at = output->format; (at = print_literal(stream, at, &conversion));) {
		if (conversion.width == D_FROM_ARGUMENT)
			conversion.width = star_value(field++, data);
		if (conversion.precision == D_FROM_ARGUMENT)
			conversion.precision = star_value(field++, data);
		print_conversion(stream, &conversion, field++, data);
	}
}
