#include "builtins.h"
#include "shell.h"

#include <errno.h>
#include <lib/cli.h>
#include <lib/echo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FIELD_WIDTH (1 << 20)
#define FLAGS "-+ #0"

struct printer {
	struct buffer *out;
	char **arguments;
	int status;
	bool stopped;
};

struct conversion {
	char flags[sizeof(FLAGS)];
	int width;
	int precision; /* negative if there is none */
	char letter;
};

static const char *next_argument(struct printer *printer)
{
	return *printer->arguments ? *printer->arguments++ : "";
}

static void check_number(struct printer *printer, const char *text, const char *end)
{
	if (!*text || (!*end && errno != ERANGE))
		return;
	shell_error("%s: %s", text, *end ? "not a number" : "out of range");
	printer->status = EXIT_FAILURE;
}

static long next_integer(struct printer *printer, bool is_signed)
{
	const char *text = next_argument(printer);
	char *end;
	long value;

	if (*text == '\'' || *text == '"')
		return (unsigned char)text[1];
	errno = 0;
	value = is_signed ? strtol(text, &end, 0) : (long)strtoul(text, &end, 0);
	check_number(printer, text, end);
	return value;
}

static double next_real(struct printer *printer)
{
	const char *text = next_argument(printer);
	char *end;
	double value;

	errno = 0;
	value = strtod(text, &end);
	check_number(printer, text, end);
	return value;
}

static int parse_width(struct printer *printer, const char **format)
{
	long width = 0;

	if (**format == '*') {
		width = next_integer(printer, true);
		++*format;
	}
	for (; **format >= '0' && **format <= '9' && width >= 0 && width <= MAX_FIELD_WIDTH;
	     ++*format)
		width = width * 10 + (**format - '0');
	if (width >= -MAX_FIELD_WIDTH && width <= MAX_FIELD_WIDTH)
		return (int)width;
	shell_error("a field is too wide");
	printer->status = EXIT_FAILURE;
	printer->stopped = true;
	return 0;
}

static const char *parse_conversion(struct printer *printer, const char *format,
				    struct conversion *conversion)
{
	*conversion = (struct conversion){ .precision = -1 };
	for (; *format && strchr(FLAGS, *format); format++) {
		if (!strchr(conversion->flags, *format))
			conversion->flags[strlen(conversion->flags)] = *format;
	}
	conversion->width = parse_width(printer, &format);
	if (*format == '.') {
		format++;
		conversion->precision = parse_width(printer, &format);
	}
	format += strspn(format, "hl");
	conversion->letter = *format;
	return *format ? format + 1 : format;
}

/* Not by %s, because the text of %b may hold NUL bytes. */
static void print_text(struct printer *printer, const struct conversion *conversion)
{
	const char *argument = next_argument(printer);
	bool left_aligned = conversion->width < 0 || strchr(conversion->flags, '-');
	size_t width = abs(conversion->width);
	struct buffer text = { 0 };
	int padding;

	if (conversion->letter == 'b')
		printer->stopped = !escape_decode_all(&text, argument);
	else
		buffer_add(&text, argument,
			   conversion->letter == 'c' ? strnlen(argument, 1) : strlen(argument));
	if (conversion->precision >= 0 && (size_t)conversion->precision < text.length)
		buffer_truncate(&text, conversion->precision);
	padding = width > text.length ? (int)(width - text.length) : 0;
	buffer_printf(printer->out, "%*s", left_aligned ? 0 : padding, "");
	buffer_add(printer->out, buffer_string(&text), text.length);
	buffer_printf(printer->out, "%*s", left_aligned ? padding : 0, "");
	buffer_free(&text);
}

static void print_conversion(struct printer *printer, const struct conversion *conversion)
{
	char letter = conversion->letter, format[sizeof("%" FLAGS "*.*ld")];

	if (letter == '%') {
		buffer_add_char(printer->out, '%');
	} else if (letter && strchr("sbc", letter)) {
		print_text(printer, conversion);
	} else if (letter && strchr("diouxX", letter)) {
		snprintf(format, sizeof(format), "%%%s*.*l%c", conversion->flags, letter);
		buffer_printf(printer->out, format, conversion->width, conversion->precision,
			      next_integer(printer, letter == 'd' || letter == 'i'));
	} else if (letter && strchr("eEfgG", letter)) {
		snprintf(format, sizeof(format), "%%%s*.*%c", conversion->flags, letter);
		buffer_printf(printer->out, format, conversion->width, conversion->precision,
			      next_real(printer));
	} else {
		shell_error("%%%.1s: unknown conversion", &conversion->letter);
		printer->status = EXIT_FAILURE;
		printer->stopped = true;
	}
}

static void print_format(struct printer *printer, const char *format)
{
	while (*format && !printer->stopped) {
		struct conversion conversion;

		if (*format == '\\') {
			format = escape_decode(printer->out, format + 1);
		} else if (*format == '%') {
			format = parse_conversion(printer, format + 1, &conversion);
			if (!printer->stopped)
				print_conversion(printer, &conversion);
		} else {
			buffer_add_char(printer->out, *format++);
		}
	}
}

int builtin_printf(char **arguments)
{
	struct printer printer = { .out = &builtin_output };
	char **before;

	if (*arguments && strcmp(*arguments, "--") == 0)
		arguments++;
	if (!*arguments) {
		shell_error("usage: printf FORMAT [ARGUMENT...]");
		return STATUS_USAGE;
	}
	printer.arguments = arguments + 1;
	do {
		before = printer.arguments;
		print_format(&printer, *arguments);
	} while (*printer.arguments && printer.arguments != before);
	return printer.status;
}
