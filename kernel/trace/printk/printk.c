/*
 * trace_printk(), with Linux's records ftrace:bprint and ftrace:bputs.
 *
 * A site's first run copies its format to the legend, so records outlive a module that wrote them,
 * and notes the kinds of its arguments. Later runs only copy those. Whatever cannot be put off is
 * formatted at once, as ftrace:print: a conversion that trace-cmd would misread, a format that the
 * legend has no room for, or a first run that meets another.
 *
 * Arguments lie as tools expect them: numbers aligned to 4 bytes, and strings in place. A trace.dat
 * always has 8-byte longs, so a 32-bit kernel widens its longs and pointers.
 */
#include <trace/legend.h>
#include <trace/marker.h>
#include <trace/printk.h>
#include <trace/record.h>
#include <trace/recovery.h>

#ifndef TRACE_PRINTK_FORMATS_SIZE
#define TRACE_PRINTK_FORMATS_SIZE 16384
#endif

#define CONVERSION_MAX 16 /* characters, with a NUL */
#define MESSAGE_MAX 256

enum kind {
	UNFIT,
	PERCENT,
	INT,
	LONG,
	UNSIGNED_LONG,
	LONG_LONG,
	POINTER,
	STRING
};

struct __attribute__((__may_alias__)) message_layout {
	struct trace_entry common;
	uint64_t ip, format;
	char arguments[];
};

typedef struct message_layout message_record __attribute__((__aligned__(4)));

#define ARGUMENTS_ROOM                                           \
	(TRACE_RECORD_MAX - sizeof(message_record) < MESSAGE_MAX \
		 ? TRACE_RECORD_MAX - sizeof(message_record)     \
		 : MESSAGE_MAX)

_Static_assert(ARGUMENTS_ROOM >= TRACE_PRINTK_ARGUMENTS * sizeof(uint64_t), "every number fits");

static char formats[TRACE_PRINTK_FORMATS_SIZE];
static unsigned busy = 1; /* atomic: a try-lock on `formats` and on new sites, held until init */
static const char at_once[] = ""; /* as a site's format: it cannot be put off */

static bool is_alphanumeric(char letter)
{
	return (letter >= '0' && letter <= '9') || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z');
}

/* Moves `*format` from a percent sign to the end of its conversion, unless that is UNFIT. */
static enum kind take_conversion(const char **format)
{
	const char *at = *format + 1;
	bool has_precision = false;
	enum kind kind;
	int longs = 0;

	if (*at == '%') {
		*format = at + 1;
		return PERCENT;
	}
	for (; *at == '#' || *at == '.' || (*at >= '0' && *at <= '9'); at++)
		has_precision |= *at == '.';
	if (*at == 'z')
		longs = 1, at++;
	else
		for (; *at == 'l' && longs < 2; at++)
			longs++;
	switch (*at++) {
	case 'd':
	case 'i':
		kind = longs == 2 ? LONG_LONG : longs ? LONG : INT;
		break;
	case 'u':
	case 'x':
	case 'X':
		kind = longs == 2 ? LONG_LONG : longs ? UNSIGNED_LONG : INT;
		break;
	case 's': /* With a precision, the string need not be terminated. */
		kind = has_precision || longs ? UNFIT : STRING;
		break;
	case 'p':
		at += *at == 's' || *at == 'S';
		kind = is_alphanumeric(*at) ? UNFIT : POINTER;
		break;
	default:
		return UNFIT;
	}
	if (at - *format >= CONVERSION_MAX)
		return UNFIT;
	*format = at;
	return kind;
}

/* Returns false if the format cannot be put off. */
static bool describe_site(struct trace_printk_site *site, const char *format)
{
	site->is_plain = true;
	while (*format) {
		char letter = *format;
		enum kind kind;

		if (letter == '\\' ||
		    (trace_is_control(letter) && letter != '\n' && letter != '\t'))
			return false;
		if (letter == '%' || letter == '"' || letter == '\t' ||
		    (letter == '\n' && format[1]))
			site->is_plain = false;
		if (letter != '%') {
			format++;
			continue;
		}
		kind = take_conversion(&format);
		if (kind == PERCENT)
			continue;
		if (kind == UNFIT || site->count == TRACE_PRINTK_ARGUMENTS)
			return false;
		site->kinds[site->count++] = (uint8_t)kind;
	}
	return true;
}

/* A module that is loaded again finds its formats there already. */
static const char *keep_format(const char *format)
{
	size_t used = trace_legend.formats_size, size = trace_strlen(format) + 1;

	for (size_t at = 0; at < used; at += trace_strlen(&formats[at]) + 1) {
		if (!trace_strcmp(&formats[at], format))
			return &formats[at];
	}
	if (size > sizeof(formats) - used)
		return at_once;
	__builtin_memcpy(&formats[used], format, size);
	trace_publish(trace_legend.formats_size, (uint32_t)(used + size));
	return &formats[used];
}

static const char *format_of(struct trace_printk_site *site, const char *format)
{
	const char *kept = trace_acquire(site->format);
	unsigned idle = 0;

	if (trace_likely(kept))
		return kept;
	if (!trace_swap(busy, idle, 1))
		return at_once;
	kept = trace_load(site->format);
	if (!kept) {
		kept = *format && describe_site(site, format) ? keep_format(format) : at_once;
		trace_publish(site->format, kept);
	}
	trace_publish(busy, 0);
	return kept;
}

static size_t pad(char *bytes, size_t at)
{
	while (at % RING_WORD)
		bytes[at++] = '\0';
	return at;
}

static uint64_t take_number(enum kind kind, va_list *list)
{
	if (kind == INT)
		return va_arg(*list, unsigned);
	if (kind == LONG)
		return (uint64_t)va_arg(*list, long);
	if (kind == UNSIGNED_LONG)
		return va_arg(*list, unsigned long);
	if (kind == POINTER)
		return (uintptr_t)va_arg(*list, void *);
	return va_arg(*list, unsigned long long);
}

/* Returns how many of ARGUMENTS_ROOM bytes it took. Strings are cut to leave room for the rest. */
static size_t pack(char *bytes, const struct trace_printk_site *site, va_list *list)
{
	size_t at = 0;

	for (size_t i = 0; i < site->count; i++) {
		if (site->kinds[i] == STRING) {
			const char *string = trace_or_null(va_arg(*list, const char *));
			size_t end = ARGUMENTS_ROOM - (site->count - 1 - i) * sizeof(uint64_t);

			for (char letter; at + 1 < end && (letter = *string); string++)
				bytes[at++] = letter;
			bytes[at++] = '\0';
			continue;
		}
		uint64_t number = take_number(site->kinds[i], list);

		at = pad(bytes, at);
		__builtin_memcpy(&bytes[at], &number, sizeof(number));
		at += site->kinds[i] == INT ? sizeof(uint32_t) : sizeof(uint64_t);
	}
	return pad(bytes, at);
}

/* Prints the argument at offset `at`, and returns the offset of its end. */
static size_t print_argument(struct trace_text *text, const char *conversion, enum kind kind,
			     const char *arguments, size_t at)
{
	size_t size = kind == INT ? sizeof(uint32_t) : sizeof(uint64_t);
	uint64_t number = 0;

	if (kind == STRING) {
		trace_printf(text, conversion, &arguments[at]);
		return at + trace_strlen(&arguments[at]) + 1;
	}
	at = trace_align(at, RING_WORD);
	__builtin_memcpy(&number, &arguments[at], size);
	if (kind == INT)
		trace_printf(text, conversion, (unsigned)number);
	else if (kind == LONG_LONG)
		trace_printf(text, conversion, (unsigned long long)number);
	else if (kind == POINTER)
		trace_printf(text, conversion, (void *)(uintptr_t)number);
	else
		trace_printf(text, conversion, (unsigned long)number);
	return at + size;
}

/* As with a marker, only strict text escapes the message, and a last newline is the line's own. */
static void print_message(struct trace_text *text, const void *record)
{
	const message_record *message = record;
	const char *format = (const char *)(uintptr_t)message->format;
	size_t at = 0, start = text->length;
	bool escape = text->escape;

	text->escape = text->strict;
	while (*format && !(*format == '\n' && !format[1])) {
		char conversion[CONVERSION_MAX] = "";
		const char *from = format;
		enum kind kind = *format == '%' ? take_conversion(&format) : UNFIT;

		__builtin_memcpy(conversion, from, (size_t)(format - from));
		if (kind == UNFIT)
			trace_printf(text, "%c", *format++);
		else if (kind == PERCENT)
			trace_putc(text, '%');
		else
			at = print_argument(text, conversion, kind, message->arguments, at);
	}
	if (!*format && text->length > start && text->length <= text->size)
		text->length -= text->data[text->length - 1] == '\n';
	text->escape = escape;
}

static void print(struct trace_text *text, const struct trace_event *event, const void *record)
{
	(void)event;
	trace_printf(text, "%ps: ", (void *)(uintptr_t)((const message_record *)record)->ip);
	print_message(text, record);
}

#define WIDE_FIELD(field_type, field_name, member)                                   \
	{                                                                            \
		.type = (field_type), .name = (field_name),                          \
		.offset = offsetof(message_record, member), .size = sizeof(uint64_t) \
	}

static const struct trace_field bprint_fields[] = {
	WIDE_FIELD("unsigned long", "ip", ip),
	WIDE_FIELD("const char *", "fmt", format),
	{ .type = "u32",
	  .name = "buf",
	  .offset = sizeof(message_record),
	  .kind = TRACE_FIELD_ARRAY },
};

static const struct trace_field bputs_fields[] = {
	WIDE_FIELD("unsigned long", "ip", ip),
	WIDE_FIELD("const char *", "str", format),
};

#define MESSAGE_EVENT(event_name, format_field)                                      \
	static const struct trace_event_class event_name##_class = {                 \
		.fields = event_name##_fields,                                       \
		.field_count = TRACE_COUNT(event_name##_fields),                     \
		.print_format = "\"%ps: %s\", (void *)REC->ip, REC->" #format_field, \
		.print = print,                                                      \
	};                                                                           \
	static struct trace_message_event event_name = {                             \
		.event = { .system = "ftrace",                                       \
			   .name = #event_name,                                      \
			   .class = &event_name##_class,                             \
			   .flags = TRACE_EVENT_UNLABELLED | TRACE_EVENT_INTERNAL |  \
				    TRACE_EVENT_NO_TRIGGERS | TRACE_EVENT_MESSAGE }, \
		.print_message = print_message,                                      \
	}

MESSAGE_EVENT(bprint, fmt);
MESSAGE_EVENT(bputs, str);

int trace_printk_init(void)
{
	int err = trace_event_register(&bprint.event) ?: trace_event_keep_format(&bprint.event);

	if (!err)
		err = trace_event_register(&bputs.event) ?: trace_event_keep_format(&bputs.event);
	if (err)
		return err;
	trace_legend.formats = formats;
	trace_recovery_add("printk.formats", (uintptr_t)formats);
	trace_recovery_add("printk.size", (uintptr_t)&trace_legend.formats_size);
	trace_publish(busy, 0);
	return 0;
}

/* `site` is NULL for a format that is no literal. */
static void record(struct trace_printk_site *site, uintptr_t ip, const char *format, va_list *list)
{
	char bytes[MESSAGE_MAX];
	struct trace_instance *instance;
	const char *kept;

	trace_port_probe_enter();
	instance = trace_acquire(trace_instances);
	kept = site ? format_of(site, format) : at_once;
	if (instance && kept == at_once) {
		trace_vsnprintf(bytes, sizeof(bytes), format, *list);
		trace_marker_write(instance, ip, bytes, trace_strlen(bytes));
	} else if (instance) {
		size_t size = pack(bytes, site, list);
		/* Any binding leads to the instance's rings. */
		struct trace_slot slot =
			trace_record_reserve(instance->marker, sizeof(message_record) + size);
		message_record *message = slot.record;

		if (message) {
			trace_port_describe(slot.record,
					    site->is_plain ? bputs.event.id : bprint.event.id);
			message->ip = ip;
			message->format = (uintptr_t)kept;
			__builtin_memcpy(message->arguments, bytes, size);
			ring_commit(slot.ring);
		}
	}
	trace_port_probe_leave();
}

TRACE_ENTRANCE void trace_printk_at(struct trace_printk_site *site, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	record(site, (uintptr_t)__builtin_return_address(0), format, &list);
	va_end(list);
}

TRACE_ENTRANCE void(trace_printk)(const char *format, ...)
{
	va_list list;

	va_start(list, format);
	record(NULL, (uintptr_t)__builtin_return_address(0), format, &list);
	va_end(list);
}
