#include "arguments.h"

static void add_name(GString *to, const char *name)
{
	append_quoted(to, name);
	append(to, ":");
}

void arguments_add_text(GString *to, const char *name, const char *text)
{
	add_name(to, name);
	append_quoted(to, text);
	append(to, "\n");
}

void arguments_add_number(GString *to, const char *name, uint64_t bits, bool is_signed)
{
	add_name(to, name);
	append_decimal(to, bits, is_signed);
	append(to, "\n");
}

static void add_value(GString *to, const struct field *field, uint64_t bits, bool is_address)
{
	uint64_t magnitude = field->is_signed && (int64_t)bits < 0 ? -bits : bits;

	if (!is_address && magnitude < EXACT_IN_JSON) {
		append_decimal(to, bits, field->is_signed);
		return;
	}

	const char *function = field->names_code ? symbol_find(bits) : NULL;

	if (function) {
		append_quoted(to, function);
		return;
	}
	append(to, "\"");
	append_hex(to, bits, field->is_signed);
	append(to, "\"");
}

static void add_array(GString *to, const struct record *record, const struct field *field)
{
	const GArray *stack = equal(field->name, "caller") ? record_stack(record) : NULL;
	struct bytes bytes = field_bytes(record, field);
	int count = stack ? (int)stack->len : bytes.size / field->element_size;

	append(to, "[");
	for (int i = 0; i < count; i++) {
		uint64_t bits = stack ? g_array_index(stack, uint64_t, i)
				      : field_number(field, bytes.start + i * field->element_size);

		if (i)
			append(to, ",");
		add_value(to, field, bits, stack != NULL);
	}
	append(to, "]");
}

static void add_wide(GString *to, struct bytes bytes)
{
	static GString *digits;

	text_reset(&digits);
	for (int i = 0; i < bytes.size; i++)
		g_string_append_printf(
			digits, "%02x",
			bytes.start[recording.is_big_endian ? i : bytes.size - 1 - i]);

	uint64_t bits = g_ascii_strtoull(digits->str, NULL, 16); /* It saturates. */

	if (bits < EXACT_IN_JSON)
		append_decimal(to, bits, false);
	else
		g_string_append_printf(to, "\"0x%s\"", digits->str + strspn(digits->str, "0"));
}

void arguments_add_field(GString *to, const struct record *record, const struct field *field)
{
	const char *text = field_text(record, field);

	add_name(to, field->name);
	if (text)
		append_quoted(to, text);
	else if (field->kind == FIELD_ARRAY)
		add_array(to, record, field);
	else if (field->kind == FIELD_WIDE)
		add_wide(to, field_bytes(record, field));
	else
		add_value(to, field, field_number(field, record->data + field->offset),
			  field->is_pointer);
	append(to, "\n");
}

const char *arguments_of(const struct record *record, const struct field *omitted)
{
	static GString *arguments;

	text_reset(&arguments);
	for (int i = 0; i < record->format->field_count; i++)
		if (&record->format->fields[i] != omitted)
			arguments_add_field(arguments, record, &record->format->fields[i]);
	return arguments->str;
}

static const char *next_member(const char *member)
{
	return strchr(member, '\n') + 1;
}

static const char *find_namesake(const char *arguments, const char *member)
{
	size_t length = strchr(member, ':') + 1 - member;

	for (; *arguments; arguments = next_member(arguments))
		if (strncmp(arguments, member, length) == 0)
			return arguments;
	return NULL;
}

static void add_member(GString *to, const char *member, char end)
{
	append_bytes(to, member, next_member(member) - member);
	to->str[to->len - 1] = end;
}

void arguments_merge(GString *to, const char *earlier, const char *later, char end)
{
	for (const char *member = earlier; *member; member = next_member(member)) {
		const char *namesake = find_namesake(later, member);

		add_member(to, namesake ? namesake : member, end);
	}
	for (const char *member = later; *member; member = next_member(member))
		if (!find_namesake(earlier, member))
			add_member(to, member, end);
}
