/* printf, onto bounded text. */
#include <trace/port.h>
#include <trace/text.h>

#define OCTAL_DIGITS_MAX 22
#define STRING_PIECE_SIZE 64
#define SIMPLE_PART_MAX (TRACE_RUN_MAX + TRACE_DECIMAL_MAX)

/* One conversion: %[flags][width][.precision][size]letter. */
struct conversion {
	bool left, zeros, alternate;
	char positive; /* the sign of a number that is not negative, if any */
	int width;
	int precision; /* negative if there is none */
	size_t size;   /* of an integer argument */
};

static const char *parse_flags(const char *format, struct conversion *conversion)
{
	for (;; format++) {
		if (*format == '-')
			conversion->left = true;
		else if (*format == '0')
			conversion->zeros = true;
		else if (*format == '#')
			conversion->alternate = true;
		else if (*format == '+' || *format == ' ')
			conversion->positive = conversion->positive == '+' ? '+' : *format;
		else
			return format;
	}
}

static const char *parse_count(const char *format, int *count, va_list *list)
{
	if (*format == '*') {
		*count = va_arg(*list, int);
		return format + 1;
	}
	for (*count = 0; *format >= '0' && *format <= '9'; format++)
		*count = *count * 10 + (*format - '0');
	return format;
}

static const char *parse_size(const char *format, size_t *size)
{
	switch (*format) {
	case 'h':
		*size = format[1] == 'h' ? sizeof(char) : sizeof(short);
		return format + (format[1] == 'h' ? 2 : 1);
	case 'l':
		*size = format[1] == 'l' ? sizeof(long long) : sizeof(long);
		return format + (format[1] == 'l' ? 2 : 1);
	case 'z':
	case 't':
		*size = sizeof(size_t);
		return format + 1;
	case 'j':
	case 'L':
		*size = sizeof(long long);
		return format + 1;
	default:
		return format;
	}
}

static const char *parse_conversion(const char *format, struct conversion *conversion,
				    va_list *list)
{
	format = parse_count(parse_flags(format, conversion), &conversion->width, list);
	if (conversion->width < 0) {
		conversion->left = true;
		conversion->width = -conversion->width;
	}
	if (*format == '.')
		format = parse_count(format + 1, &conversion->precision, list);
	return parse_size(format, &conversion->size);
}

/* The argument, widened with zeros or with its sign. */
static uint64_t take_integer(va_list *list, size_t size, bool is_signed)
{
	unsigned unused_bits = 8 * (unsigned)(sizeof(uint64_t) - size);
	uint64_t value = size > sizeof(int) ? va_arg(*list, uint64_t) : va_arg(*list, unsigned);

	value <<= unused_bits;
	return is_signed ? (uint64_t)((int64_t)value >> unused_bits) : value >> unused_bits;
}

static void put_integer(struct trace_text *text, const struct conversion *conversion,
			uint64_t value, char letter)
{
	const char *symbols = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	unsigned base = letter == 'x' || letter == 'X' ? 16 : letter == 'o' ? 8 : 10;
	char digits[OCTAL_DIGITS_MAX], prefix[2];
	int count = 0, prefix_length = 0;
	int zeros, gap;

	if (letter == 'd' && (int64_t)value < 0) {
		prefix[prefix_length++] = '-';
		value = -value;
	} else if (letter == 'd' && conversion->positive) {
		prefix[prefix_length++] = conversion->positive;
	} else if (conversion->alternate && base != 10 && value) {
		prefix[prefix_length++] = '0';
		if (base == 16)
			prefix[prefix_length++] = letter;
	}
	/* Decimal has its own loop, since dividing by a constant is many times quicker. */
	for (; value && base == 10; value /= 10)
		digits[count++] = symbols[value % 10];
	for (; value; value >>= base == 16 ? 4 : 3)
		digits[count++] = symbols[value & (base - 1)];

	zeros = (conversion->precision < 0 ? 1 : conversion->precision) - count;
	if (zeros < 0)
		zeros = 0;
	gap = conversion->width - prefix_length - zeros - count;
	if (gap > 0 && !conversion->left) {
		if (conversion->zeros && conversion->precision < 0)
			zeros += gap;
		else
			trace_pad(text, ' ', gap);
	}
	for (int i = 0; i < prefix_length; i++)
		trace_putc(text, prefix[i]);
	for (; zeros; zeros--)
		trace_putc(text, '0');
	while (count)
		trace_putc(text, digits[--count]);
	if (conversion->left)
		trace_pad(text, ' ', gap);
}

/* Inline, so that an unoptimised build refers to the port's hook only if it has it. */
static inline void put_string_nofault(struct trace_text *text, const char *string, size_t limit)
{
	char piece[STRING_PIECE_SIZE];

	for (size_t done = 0; done < limit; done += sizeof(piece) - 1) {
		size_t wanted = limit - done < sizeof(piece) ? limit - done + 1 : sizeof(piece);

		if (!trace_port_read_string(piece, wanted, (uintptr_t)string + done, false)) {
			trace_printf(text, "(0x%zx)", (size_t)(uintptr_t)string);
			return;
		}
		trace_put_escaped(text, piece, sizeof(piece));
		if (trace_strlen(piece) < sizeof(piece) - 1)
			return;
	}
}

static void put_string(struct trace_text *text, const struct conversion *conversion,
		       const void *argument)
{
	const char *string = argument ? argument : "(null)";
	size_t limit = conversion->precision < 0 ? SIZE_MAX : (size_t)conversion->precision;

	if (TRACE_WITH_READ_STRING && text->may_fault)
		put_string_nofault(text, string, limit);
	else if (text->escape)
		trace_put_escaped(text, string, limit);
	else
		trace_put(text, string, trace_strnlen(string, limit));
}

static void put_character(struct trace_text *text, const struct conversion *conversion,
			  const void *argument)
{
	(void)conversion;
	if (text->escape && *(const char *)argument)
		trace_put_escaped(text, argument, 1);
	else
		trace_putc(text, *(const char *)argument);
}

/* The alternate form is %pS. */
static void put_symbol(struct trace_text *text, const struct conversion *conversion,
		       const void *argument)
{
	uintptr_t address = (uintptr_t)argument;
	struct trace_symbol symbol;

	trace_port_probe_enter();
	if (trace_port_symbol_at(address, &symbol)) {
		trace_puts(text, symbol.name);
		if (conversion->alternate)
			trace_printf(text, "+0x%zx/0x%zx", (size_t)(address - symbol.start),
				     symbol.size);
		if (symbol.module)
			trace_printf(text, " [%s]", symbol.module);
	} else {
		trace_printf(text, "0x%zx", (size_t)address);
	}
	trace_port_probe_leave();
}

typedef void put_function(struct trace_text *, const struct conversion *, const void *);

static void put_aligned(struct trace_text *text, const struct conversion *conversion,
			put_function *put, const void *argument)
{
	struct trace_text measure = { .escape = text->escape, .may_fault = text->may_fault };

	if (conversion->width)
		put(&measure, conversion, argument);
	if (conversion->width && !conversion->left)
		trace_pad(text, ' ', conversion->width - (ptrdiff_t)measure.length);
	put(text, conversion, argument);
	if (conversion->left)
		trace_pad(text, ' ', conversion->width - (ptrdiff_t)measure.length);
}

/* `format` is just past the p. Returns where the text goes on. */
static const char *put_pointer(struct trace_text *text, struct conversion *conversion,
			       const char *format, const void *pointer)
{
	if (*format == 's' || *format == 'S') {
		conversion->alternate = *format == 'S' || text->offsets;
		put_aligned(text, conversion, put_symbol, pointer);
		return format + 1;
	}
	conversion->precision = 2 * sizeof(pointer);
	put_integer(text, conversion, (uintptr_t)pointer, 'x');
	/* Pointers are never hidden, so Linux's %px and %pK mean the same as %p. */
	return *format == 'x' || *format == 'K' ? format + 1 : format;
}

/* `format` is just past the percent sign. Returns where the text goes on. */
static const char *convert(struct trace_text *text, const char *format, va_list *list)
{
	struct conversion conversion = { .precision = -1, .size = sizeof(int) };
	char character;

	format = parse_conversion(format, &conversion, list);
	switch (*format) {
	case 'd':
	case 'i':
		put_integer(text, &conversion, take_integer(list, conversion.size, true), 'd');
		break;
	case 'u':
	case 'o':
	case 'x':
	case 'X':
		put_integer(text, &conversion, take_integer(list, conversion.size, false), *format);
		break;
	case 's':
		put_aligned(text, &conversion, put_string, va_arg(*list, const char *));
		break;
	case 'c':
		character = (char)va_arg(*list, int);
		put_aligned(text, &conversion, put_character, &character);
		break;
	case 'p':
		return put_pointer(text, &conversion, format + 1, va_arg(*list, void *));
	case '%':
		trace_putc(text, '%');
		break;
	default:
		/* Where the later arguments are is now unknown, so the rest stays as it is. */
		trace_putc(text, '%');
		trace_puts(text, format);
		return format + trace_strlen(format);
	}
	return format + 1;
}

static char *write_int(char *out, int value)
{
	if (trace_likely(value >= 0))
		return trace_write_unsigned(out, (uint32_t)value);
	*out = '-';
	return trace_write_decimal(out + 1, -(uint64_t)value, 0);
}

/*
 * Plain text and a bare %d or %s are most of what events print. While there is room for a run and
 * any number, they go straight into the buffer. Returns the first part of the format that is left.
 */
static const char *put_simple_parts(struct trace_text *text, const char *format, va_list *list)
{
	char *data = text->data, *out = data + text->length;
	const char *limit = data + text->size - SIMPLE_PART_MAX;

	while (out < limit) {
		size_t count = trace_copy_run(out, format);

		out += count;
		format += count;
		if (count == TRACE_RUN_MAX)
			continue;
		if (*format != '%')
			break;
		if (format[1] == 'd') {
			out = write_int(out, va_arg(*list, int));
			format += 2;
		} else if (format[1] == 's' && !text->may_fault) {
			const char *string = va_arg(*list, const char *);

			format += 2;
			count = string ? trace_copy_run(out, string) : 0;
			if (!string || string[count]) {
				text->length = (size_t)(out - data);
				put_string(text, &(struct conversion){ .precision = -1 }, string);
				return format;
			}
			out += count;
		} else {
			break;
		}
	}
	text->length = (size_t)(out - data);
	return format;
}

void trace_vprintf(struct trace_text *text, const char *format, va_list list)
{
	va_list arguments;

	va_copy(arguments, list);
	while (*format) {
		if (text->length + SIMPLE_PART_MAX < text->size)
			format = put_simple_parts(text, format, &arguments);
		if (*format == '%')
			format = convert(text, format + 1, &arguments);
		else if (*format)
			format = trace_put_until(text, format, '%');
	}
	va_end(arguments);
}

void trace_printf(struct trace_text *text, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	trace_vprintf(text, format, list);
	va_end(list);
}

int trace_vsnprintf(char *buffer, size_t size, const char *format, va_list list)
{
	struct trace_text text = trace_text_on(buffer, size);

	trace_vprintf(&text, format, list);
	if (size)
		trace_text_string(&text);
	return (int)text.length;
}

int trace_snprintf(char *buffer, size_t size, const char *format, ...)
{
	va_list list;
	int length;

	va_start(list, format);
	length = trace_vsnprintf(buffer, size, format, list);
	va_end(list);
	return length;
}
