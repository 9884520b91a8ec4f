/* A synthetic event's definition. The causes and their positions are Linux's. */
#include "../buffer_internal.h"
#include "synth.h"

/* Linux's layout gives each field this much, or TRACE_SYNTH_STRING_MAX for a fixed string. */
#define SLOT sizeof(uint64_t)

/* Tools do not extend the sign of a narrow field, so its conversion has to name its size. */
static const struct synth_type types[] = {
	{ "u8", "%u", 1, false },
	{ "s8", "%hhd", 1, true },
	{ "u16", "%u", 2, false },
	{ "s16", "%hd", 2, true },
	{ "u32", "%u", 4, false },
	{ "s32", "%d", 4, true },
	{ "u64", "%llu", 8, false },
	{ "s64", "%lld", 8, true },
	{ "char", "%hhd", 1, true },
	{ "unsigned char", "%u", 1, false },
	{ "int", "%d", sizeof(int), true },
	{ "unsigned int", "%u", sizeof(int), false },
	{ "long", "%ld", sizeof(long), true },
	{ "unsigned long", "%lu", sizeof(long), false },
	{ "bool", "%d", 1, true },
	{ "pid_t", "%d", 4, true },
	{ "gfp_t", "%x", 4, false },
};

/* One field as it was written. The brackets may follow either the type or the name. */
struct declaration {
	const char *start;
	bool is_unsigned;
	struct trace_span type, name;
	struct trace_span brackets; /* from the opening one; empty if there are none */
};

static bool copy_name(char *copy, struct trace_span name)
{
	if (!trace_span_is_name(name) || trace_span_length(name) >= SYNTH_NAME_SIZE ||
	    trace_is_digit(*name.at))
		return false;
	__builtin_memcpy(copy, name.at, trace_span_length(name));
	return true;
}

static void split_brackets(struct trace_span *word, struct trace_span *brackets)
{
	struct trace_span rest = *word;

	if (trace_take_until(&rest, '[', word))
		*brackets = (struct trace_span){ word->end, rest.end };
}

static int take_declaration(struct trace_span *words, struct declaration *declaration,
			    struct trace_error *error)
{
	trace_take_word(words, &declaration->type);
	declaration->start = declaration->type.at;
	declaration->is_unsigned = trace_span_is(declaration->type, "unsigned");
	if (declaration->is_unsigned)
		trace_take_word(words, &declaration->type);
	if (!trace_take_word(words, &declaration->name))
		return trace_refuse(error, declaration->start,
				    declaration->is_unsigned ? "Incomplete type" : "Invalid field");
	declaration->brackets = (struct trace_span){ NULL, NULL };
	split_brackets(&declaration->type, &declaration->brackets);
	if (!declaration->brackets.at)
		split_brackets(&declaration->name, &declaration->brackets);
	return 0;
}

static const struct synth_type *find_type(const struct declaration *declaration)
{
	for (size_t i = 0; i < TRACE_COUNT(types); i++) {
		struct trace_span name = trace_span_of(types[i].name);

		if (trace_take(&name, "unsigned ") == declaration->is_unsigned &&
		    trace_span_is(declaration->type, name.at))
			return &types[i];
	}
	return NULL;
}

/* An array of char is a string, and one of long is a stack. */
static int describe_array(struct trace_field *field, const struct declaration *declaration,
			  struct trace_error *error)
{
	struct trace_span rest = declaration->brackets, inside;
	bool is_string = !trace_strcmp(field->type, "char");
	uint64_t length = 0;

	if (!is_string && !trace_span_is(declaration->type, "long"))
		return trace_refuse(error, declaration->start, "Invalid type");
	trace_take(&rest, "[");
	if (!trace_take_until(&rest, ']', &inside) || !trace_span_empty(rest) ||
	    (!trace_span_empty(inside) && (trace_parse_number(inside, 0, &length, error) ||
					   !length || length > TRACE_SYNTH_STRING_MAX)))
		return trace_refuse(error, declaration->name.at, "Invalid array specification");
	field->kind = is_string && length ? TRACE_FIELD_ARRAY : TRACE_FIELD_DYNAMIC;
	field->size = field->kind == TRACE_FIELD_ARRAY ? (uint16_t)length : SLOT;
	field->is_signed = true;
	return 0;
}

static int add_field(struct synth *synth, const struct declaration *declaration,
		     struct trace_error *error)
{
	struct trace_field *field = &synth->fields[synth->class.field_count];
	struct synth_field *details = &synth->details[synth->class.field_count];

	if (synth->class.field_count == TRACE_SYNTH_FIELDS_MAX)
		return trace_refuse(error, declaration->start, "Too many fields");
	if (!copy_name(details->name, declaration->name))
		return trace_refuse(error, declaration->name.at, "Illegal name");
	details->type = find_type(declaration);
	if (!details->type)
		return trace_refuse(error, declaration->start, "Invalid type");
	*field = (struct trace_field){
		.type = details->type->name,
		.name = details->name,
		.offset = (uint16_t)synth->fixed_size,
		.size = details->type->size,
		.is_signed = details->type->is_signed,
	};
	if (declaration->brackets.at && describe_array(field, declaration, error))
		return -TRACE_EINVAL;
	synth->fixed_size += field->kind == TRACE_FIELD_ARRAY ? TRACE_SYNTH_STRING_MAX : SLOT;
	if (synth->fixed_size > trace_page_room(RING_PAGE_MIN))
		return trace_refuse(error, declaration->start, "The record would not fit a page");
	synth->class.field_count++;
	return 0;
}

/* A name and one whole field must come before the first semicolon. */
static bool has_name_and_field(struct trace_span definition)
{
	struct trace_span first = trace_take_item(&definition, ';'), word;
	int count = 0;

	while (trace_take_word(&first, &word))
		count++;
	return count >= 3;
}

int trace_synth_parse(struct synth *synth, struct trace_span definition, struct trace_error *error)
{
	struct trace_span name;
	int err = 0;

	if (!has_name_and_field(definition))
		return trace_refuse(error, NULL,
				    "Command must be of the form: <name> field[;field] ...");
	trace_take_word(&definition, &name);
	if (!copy_name(synth->name, name))
		return trace_refuse(error, name.at, "Illegal name");
	synth->fixed_size = sizeof(struct trace_entry);
	while (!err && !trace_span_empty(definition)) {
		struct trace_span words = trace_trim(trace_take_item(&definition, ';'));
		struct declaration declaration;

		while (!err && !trace_span_empty(words)) {
			err = take_declaration(&words, &declaration, error);
			if (!err)
				err = add_field(synth, &declaration, error);
		}
	}
	return err;
}
