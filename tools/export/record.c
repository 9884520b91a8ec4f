#include "record.h"

#include "process.h"

#define COMMON_SIZE 8 /* common_type, common_flags, common_preempt_count and common_pid */
#define FLAGS_OFFSET 2
#define TRAMPOLINE INT32_MAX /* What Linux puts in a stack for the function tracer's own code. */

static const char *const code_fields[] = { "ip",       "parent_ip", "call_site",
					   "callsite", "callback",  "caller",
					   "func",     "function",  NULL };

static struct field describe_field(const struct format *format, struct tep_format_field *raw)
{
	const char *type = raw->type ? raw->type : "";
	bool of_ftrace = equal(format->system, "ftrace");
	bool is_text = raw->flags & TEP_FIELD_IS_STRING, is_array = raw->flags & TEP_FIELD_IS_ARRAY;
	struct field field = {
		.name = text_intern(raw->name),
		.offset = raw->offset,
		.size = raw->size,
		.element_size = raw->elementsize,
		.is_pointer = raw->flags & TEP_FIELD_IS_POINTER,
		.is_dynamic = raw->flags & TEP_FIELD_IS_DYNAMIC,
		.is_relative = raw->flags & TEP_FIELD_IS_RELATIVE,
	};

	field.is_signed = (raw->flags & TEP_FIELD_IS_SIGNED) && !field.is_pointer;
	field.names_code = g_strv_contains(code_fields, field.name);
	/* A stack's format declares eight callers, however many the record has. */
	if (of_ftrace && equal(field.name, "caller")) {
		field.size = 0;
		field.element_size = tep_get_long_size(recording.tep);
	}
	if (field.size == 0) {
		is_array = true;
		/* The chars of raw_data are any bytes. */
		is_text = (is_text || equal(type, "char")) &&
			  !(of_ftrace && equal(format->name, "raw_data"));
	} else if (!strstr(type, "char")) {
		is_text = false; /* The library takes arrays of u8 for text too. */
	}
	if (is_text) {
		field.kind = FIELD_TEXT;
	} else if (is_array) {
		field.kind = FIELD_ARRAY;
	} else if (field.is_dynamic || field.size > (int)sizeof(uint64_t)) {
		field.kind = FIELD_WIDE;
	} else {
		field.element_size = field.size;
		field.is_pointer |= of_ftrace && field.names_code; /* These have a number's type. */
		if (equal(type, "const char *") && !of_ftrace && !equal(format->system, "syscalls"))
			field.constant = raw;
	}
	if (field.element_size < 1 || field.element_size > (int)sizeof(uint64_t))
		field.element_size = 1;
	return field;
}

static const struct format *find_format(int id)
{
	static GHashTable *formats;

	if (!formats)
		formats = g_hash_table_new(NULL, NULL);

	struct format *format = g_hash_table_lookup(formats, GINT_TO_POINTER(id));

	if (format)
		return format;

	struct tep_event *event = tep_find_event(recording.tep, id);

	if (!event)
		fail(DAMAGED, "event %d has no format", id);
	format = g_new0(struct format, 1);
	format->system = text_intern(event->system);
	format->name = text_intern(event->name);
	for (struct tep_format_field *raw = event->format.fields; raw; raw = raw->next) {
		format->fields = g_renew(struct field, format->fields, format->field_count + 1);
		format->fields[format->field_count++] = describe_field(format, raw);
	}
	g_hash_table_insert(formats, GINT_TO_POINTER(id), format);
	return format;
}

bool record_read(struct record *record, struct instance *instance, int cpu)
{
	if (record->raw)
		tracecmd_free_record(record->raw);

	struct tep_record *raw = record->raw = tracecmd_read_data(instance->handle, cpu);

	if (!raw)
		return false;
	if (raw->size < COMMON_SIZE)
		fail(DAMAGED, "a record of CPU %d is too short", cpu);

	const char *page = tracecmd_record_page(instance->handle, raw);

	if (raw->size > page + tracecmd_page_size(instance->handle) - (const char *)raw->data)
		fail(DAMAGED, "a record of CPU %d runs past the end of its page", cpu);
	recording_note_read(raw->size);
	*record = (struct record){
		.raw = raw,
		.format = find_format(tep_data_type(recording.tep, raw)),
		.data = raw->data,
		.size = raw->size,
		.instance = instance,
		.time = raw->ts,
		.lost = raw->missed_events,
		.cpu = cpu,
		.pid = tep_data_pid(recording.tep, raw),
		.flags = ((uint8_t *)raw->data)[FLAGS_OFFSET],
	};
	for (int i = 0; i < record->format->field_count; i++)
		field_bytes(record, &record->format->fields[i]);
	return true;
}

const struct field *record_field(const struct record *record, const char *name)
{
	for (int i = 0; i < record->format->field_count; i++)
		if (equal(record->format->fields[i].name, name))
			return &record->format->fields[i];
	return NULL;
}

static uint64_t load(const uint8_t *start, int size)
{
	uint64_t bits = 0;

	for (int i = 0; i < size; i++)
		bits = bits << 8 | start[recording.is_big_endian ? i : size - 1 - i];
	return bits;
}

struct bytes field_bytes(const struct record *record, const struct field *field)
{
	int64_t start = field->offset, end = field->size ? start + field->size : record->size;

	if (field->is_dynamic && start >= 0 && start <= end && end <= record->size) {
		uint64_t place = load(record->data + start, end - start);

		start = (place & UINT16_MAX) + (field->is_relative ? end : 0);
		end = start + (place >> 16);
	}
	if (start < 0 || start > end || end > record->size)
		fail(DAMAGED, "the field '%s' lies outside its record", field->name);
	return (struct bytes){ record->data + start, end - start };
}

uint64_t field_number(const struct field *field, const uint8_t *start)
{
	uint64_t bits = load(start, field->element_size);
	uint64_t sign = (uint64_t)field->is_signed << (8 * field->element_size - 1);

	return (bits ^ sign) - sign;
}

/* Only the library's printers can look up the strings that records give by address. */
static struct trace_seq *empty_line(void)
{
	static struct trace_seq line;

	if (!line.buffer)
		trace_seq_init(&line);
	trace_seq_reset(&line);
	return &line;
}

static bool spells(const char *text, uint64_t number)
{
	char *end;

	return g_ascii_strtoull(text, &end, 16) == number && !*end;
}

const char *field_text(const struct record *record, const struct field *field)
{
	static GString *text;

	if (field->kind != FIELD_TEXT && !field->constant)
		return NULL;

	struct bytes bytes = field_bytes(record, field);

	if (field->kind == FIELD_TEXT) {
		append_decoded(text_reset(&text), (const char *)bytes.start, bytes.size);
		return text->str;
	}

	struct trace_seq *line = empty_line();

	tep_print_field_content(line, (void *)record->data, record->size, field->constant);
	append_decoded(text_reset(&text), line->buffer, line->len);
	return spells(text->str, field_number(field, bytes.start)) ? NULL : text->str;
}

const char *record_text(const struct record *record, const char *name)
{
	const struct field *field = record_field(record, name);

	return field ? field_text(record, field) : NULL;
}

const struct field *record_number(const struct record *record, const char *name, int64_t *value)
{
	const struct field *field = record_field(record, name);

	if (!field || field->kind != FIELD_NUMBER)
		return NULL;
	*value = field_number(field, record->data + field->offset);
	return field;
}

bool record_is_message(const struct record *record)
{
	return record_is(record, "ftrace", "print") || record_is(record, "ftrace", "bprint") ||
	       record_is(record, "ftrace", "bputs");
}

const char *record_message(const struct record *record)
{
	static GString *text;

	text_reset(&text);
	if (record_is(record, "ftrace", "print")) {
		const char *written = record_text(record, "buf");

		append(text, written ? written : "");
	} else {
		struct trace_seq *line = empty_line();

		tep_print_event(recording.tep, line, record->raw, "%s", TEP_PRINT_INFO);
		append_decoded(text, line->buffer, line->len);

		const char *after_caller = strstr(text->str, ": ");

		g_string_erase(text, 0, after_caller ? after_caller + 2 - text->str : -1);
	}
	if (text->len && text->str[text->len - 1] == '\n')
		g_string_truncate(text, text->len - 1);
	return text->str;
}

bool record_called(const struct record *record, int64_t *function)
{
	return record_is(record, "ftrace", "function") && record_number(record, "ip", function);
}

const GArray *record_stack(const struct record *record)
{
	static GArray *callers;
	const struct field *field = record_field(record, "caller");
	int64_t most = INT64_MAX;

	if (!field || field->kind != FIELD_ARRAY || !equal(record->format->system, "ftrace"))
		return NULL;
	if (!callers)
		callers = g_array_new(false, false, sizeof(uint64_t));
	g_array_set_size(callers, 0);
	record_number(record, "size", &most);

	struct bytes bytes = field_bytes(record, field);

	for (int i = 0; i < MIN(most, bytes.size / field->element_size); i++) {
		uint64_t caller = field_number(field, bytes.start + i * field->element_size);

		if (caller == 0 || caller == UINT32_MAX || caller == UINT64_MAX)
			break;
		if (caller != TRAMPOLINE)
			g_array_append_val(callers, caller);
	}
	return callers;
}
