/* The arguments of every kind of probe: [NAME=]FETCH[:TYPE]. Scripts match some of the messages. */
#include "probe.h"
#include <kernel/file.h>
#include <kernel/path_ops.h>
#include <kernel/string.h>
#include <kernel/symbols.h>
#include <trace/field.h>

#define STACK_WORDS_MAX 2048

#define NO_TYPES "BTF is not available or not supported"
#define NO_PARAMETER "This variable is not found at this probe point"

#define SIZES(letter, field, form)                                                \
	{ letter "8", field "8", 1, form }, { letter "16", field "16", 2, form }, \
		{ letter "32", field "32", 4, form },                             \
	{                                                                         \
		letter "64", field "64", 8, form                                  \
	}

static const struct fetch_type types[] = {
	SIZES("u", "u", FORM_UNSIGNED),
	SIZES("s", "s", FORM_SIGNED),
	SIZES("x", "u", FORM_HEX),
	{ "char", "u8", 1, FORM_CHAR },
	{ "symbol", "u64", 8, FORM_SYMBOL },
	{ "string", "char", 4, FORM_STRING },
	{ "ustring", "char", 4, FORM_USER_STRING },
	{ "symstr", "char", 4, FORM_SYMBOL_STRING },
};

/* Its spans are of the command, where errors must point. */
struct parser {
	const struct probe_place *place;
	struct fetch *fetch;
	const char *body; /* what fetch->text is a copy of */
	struct trace_error *error;
	struct typed_path path; /* its `type` is NULL unless the value's C type is known */
};

static const struct fetch_type *type_named(struct trace_span name)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (trace_span_is(name, types[i].name))
			return &types[i];
	}
	return NULL;
}

static bool is_number(struct trace_span text, unsigned base, u64 *number)
{
	struct trace_error ignored = { 0 };

	return !trace_span_empty(text) && trace_is_digit(*text.at) &&
	       !trace_parse_number(text, base, number, &ignored);
}

static bool is_signed_number(struct trace_span text, u64 *number)
{
	bool negative = !trace_take(&text, "+") && trace_take(&text, "-");
	bool valid = is_number(text, 0, number);

	if (valid && negative)
		*number = -*number;
	return valid;
}

static int from(struct fetch *fetch, enum fetch_source source, u64 number)
{
	fetch->source = source;
	fetch->number = number;
	return 0;
}

static int add_read(struct parser *parser, const char *at, u64 offset, bool user)
{
	struct fetch *fetch = parser->fetch;

	if (fetch->reads == FETCH_READS_MAX)
		return trace_refuse(parser->error, at, "Too many levels of memory reads");
	fetch->user_reads |= (user || parser->place->kind == PROBE_USER) << fetch->reads;
	fetch->offsets[fetch->reads++] = (long)offset;
	return 0;
}

/* Returns 1 if there is no such argument. */
static int from_argument(const struct probe_place *place, struct fetch *fetch, u64 number)
{
	if (place->kind == PROBE_TRACEPOINT)
		return !number || number > place->arguments.tracepoint->argument_count ||
		       from(fetch, FROM_WORD, (number - 1) * sizeof(u64));
	if (place->kind == PROBE_USER || place->function.moment == AT_INSTRUCTION)
		return 1;
	if (number && number <= REGISTER_ARGUMENTS)
		return from(fetch, FROM_WORD, register_of_argument(number - 1));
	return !number || place->at_return || number > STACK_WORDS_MAX ||
	       from(fetch, FROM_STACK_WORD, (number - REGISTER_ARGUMENTS) * sizeof(long));
}

static const struct trace_field *field_named(const struct probe_place *place,
					     struct trace_span name)
{
	return place->kind == PROBE_EVENT ? trace_event_field(place->record.tap.event, name) : NULL;
}

/* Goes on from a value of that type, which starts `at`, to its members. */
static int follow_members(struct parser *parser, const struct type_source *source, u32 type,
			  const char *at, struct trace_span members)
{
	struct typed_path *path = &parser->path;
	int err = source->follow(type, members, path, parser->error);

	for (unsigned i = 0; !err && i < path->reads; i++)
		err = add_read(parser, at, path->offsets[i], false);
	return err;
}

/* NAME[->MEMBER...] */
static int parse_parameter(struct parser *parser, struct trace_span text)
{
	struct trace_span name = trace_take_while(&text, trace_is_name_character);
	struct signature signature;
	const struct type_source *source = place_signature(parser->place, &signature);

	if (!source)
		return trace_refuse(parser->error, name.at, NO_TYPES);
	for (unsigned i = 0; i < signature.count; i++) {
		if (!trace_span_is(name, signature.parameters[i].name))
			continue;
		if (from_argument(parser->place, parser->fetch, signature.parameters[i].word))
			return trace_refuse(parser->error, name.at,
					    "A return probe has only the arguments in registers");
		return follow_members(parser, source, signature.parameters[i].type, name.at, text);
	}
	return trace_fail(parser->error, ENOENT, name.at, NO_PARAMETER);
}

/* $retval[->MEMBER...], which starts `at`. */
static int parse_result(struct parser *parser, const char *at, struct trace_span members)
{
	struct signature signature;
	const struct type_source *source;

	if (!parser->place->at_return)
		return trace_refuse(parser->error, at, "$retval is not available on probe");
	from(parser->fetch, FROM_WORD, REGISTER_OF_RESULT);
	source = place_signature(parser->place, &signature);
	if (!source)
		return trace_span_empty(members) ? 0 : trace_refuse(parser->error, at, NO_TYPES);
	if (!signature.result)
		return trace_fail(parser->error, ENOENT, at, "This function returns 'void' type");
	return follow_members(parser, source, signature.result, at, members);
}

/* `name` follows the dollar sign. */
static int parse_variable(struct parser *parser, struct trace_span name)
{
	const struct probe_place *place = parser->place;
	struct fetch *fetch = parser->fetch;
	struct trace_span rest = name;
	const char *cause = "Invalid $-variable specified";
	u64 number;

	if ((fetch->field = field_named(place, name))) {
		fetch->source = FROM_FIELD;
		return 0;
	}
	if (trace_span_is(name, "comm") || trace_span_is(name, "COMM"))
		return from(fetch, FROM_COMM, 0);
	if (place->kind == PROBE_EVENT)
		return trace_refuse(parser->error, name.at - 1, cause);
	if (trace_span_is(name, "stack"))
		return from(fetch, FROM_STACK, 0);
	if (trace_span_is(trace_take_while(&rest, trace_is_name_character), "retval"))
		return parse_result(parser, name.at - 1, rest);
	if (rest = name, trace_take(&rest, "stack") && is_number(rest, 10, &number)) {
		if (number <= STACK_WORDS_MAX)
			return from(fetch, FROM_STACK_WORD, number * sizeof(long));
		cause = "No stack has so many words";
	} else if (rest = name, trace_take(&rest, "arg") && is_number(rest, 10, &number)) {
		if (!from_argument(place, fetch, number))
			return 0;
		cause = "Invalid argument number";
	}
	return trace_refuse(parser->error, name.at - 1, cause);
}

static int parse_register(struct parser *parser, struct trace_span name)
{
	int offset = register_named(name);
	const char *cause = NULL;

	if (parser->place->kind != PROBE_KPROBE && parser->place->kind != PROBE_USER)
		cause = "Only kprobes and uprobes have registers";
	else if (offset < 0)
		cause = "Invalid register name";
	else if (parser->place->kind == PROBE_KPROBE && parser->place->at_return &&
		 !register_survives(offset))
		cause = "A return probe has only the arguments' registers, %ax, %ip and %sp";
	return cause ? trace_refuse(parser->error, name.at - 1, cause)
		     : from(parser->fetch, FROM_WORD, offset);
}

static bool is_symbol_character(char character)
{
	return trace_is_name_character(character) || character == '.';
}

/* ADDRESS, SYMBOL[+|-OFFSET], or in a uprobe +OFFSET of the file, after the @. */
static int parse_address(struct parser *parser, struct trace_span text)
{
	struct trace_span rest = text, name = trace_take_while(&rest, is_symbol_character);
	char string[FETCH_TEXT_MAX + 1] = { 0 };
	struct trace_symbol symbol;
	u64 address, offset = 0;

	memcpy(string, name.at, trace_span_length(name));
	if (parser->place->kind == PROBE_USER && !is_number(text, 0, &address)) {
		if (!trace_take(&rest, "+") || *string || !is_number(rest, 0, &offset))
			return trace_refuse(parser->error, text.at - 1,
					    "Expected an address, or + and an offset in the file");
		from(parser->fetch, FROM_PLACE, offset - parser->place->user.offset);
		return add_read(parser, text.at - 1, 0, true);
	}
	if (!is_number(text, 0, &address)) {
		if (!symbol_named(string, &symbol) ||
		    !(trace_span_empty(rest) || is_signed_number(rest, &offset)))
			return trace_refuse(parser->error, text.at - 1,
					    "Expected an address, or a symbol of /proc/kallsyms");
		address = symbol.start + offset;
	}
	from(parser->fetch, FROM_NUMBER, address);
	return add_read(parser, text.at - 1, 0, false);
}

/* A number or a "string", after the backslash. */
static int parse_constant(struct parser *parser, struct trace_span text)
{
	struct fetch *fetch = parser->fetch;
	u64 number;

	if (!trace_take(&text, "\""))
		return is_signed_number(text, &number)
			       ? from(fetch, FROM_NUMBER, number)
			       : trace_refuse(parser->error, text.at,
					      "Expected a number or a string");
	if (!trace_take_suffix(&text, "\""))
		return trace_refuse(parser->error, text.end, "The string is not closed");
	fetch->source = FROM_TEXT;
	fetch->literal = (struct trace_span){ fetch->text + (text.at - parser->body),
					      fetch->text + (text.end - parser->body) };
	return 0;
}

static int parse_source(struct parser *parser, struct trace_span text)
{
	if (trace_take(&text, "$"))
		return parse_variable(parser, text);
	if (trace_take(&text, "%"))
		return parse_register(parser, text);
	if (trace_take(&text, "@"))
		return parse_address(parser, text);
	if (trace_take(&text, "\\"))
		return parse_constant(parser, text);
	if (!trace_span_empty(text) && trace_is_name_character(*text.at) &&
	    !trace_is_digit(*text.at))
		return parse_parameter(parser, text);
	return trace_refuse(
		parser->error, text.at,
		"Expected NAME, $VARIABLE, %REGISTER, @ADDRESS, \\CONSTANT or +OFFSET(...)");
}

/* The text's length bounds the recursion. */
static int parse_value(struct parser *parser,
		       struct trace_span text) /* NOLINT(misc-no-recursion) */
{
	const char *start = text.at;
	bool negative = trace_take(&text, "-"), user;
	struct trace_span digits;
	u64 offset;
	int err;

	if (!negative && !trace_take(&text, "+"))
		return parse_source(parser, text);
	user = trace_take(&text, "u");
	if (!trace_take_until(&text, '(', &digits))
		return trace_refuse(parser->error, start, "Expected a bracket after the offset");
	if (!is_number(digits, 0, &offset))
		return trace_refuse(parser->error, start, "Invalid dereference offset");
	if (!trace_take_suffix(&text, ")"))
		return trace_refuse(parser->error, text.end, "Dereference brace is not closed");
	err = parse_value(parser, text);
	if (!err && parser->fetch->source >= FROM_COMM)
		err = trace_refuse(parser->error, text.at, "A string is not an address");
	if (!err && parser->path.bits)
		err = trace_refuse(parser->error, text.at, "A bit field is not an address");
	parser->path.type = NULL;
	return err ?: add_read(parser, start, negative ? -offset : offset, user);
}

/* [COUNT], after the opening bracket. */
static int parse_count(struct parser *parser, struct trace_span text)
{
	struct trace_span digits;
	u64 count;

	if (!trace_take_until(&text, ']', &digits))
		return trace_refuse(parser->error, text.end, "The array's size is not closed");
	if (!trace_span_empty(text))
		return trace_refuse(parser->error, text.at,
				    "Expected nothing after the array's size");
	if (!is_number(digits, 0, &count) || !count)
		return trace_refuse(parser->error, digits.at, "Invalid array size");
	if (count > FETCH_ARRAY_MAX)
		return trace_refuse(parser->error, digits.at, "An array has at most 64 elements");
	parser->fetch->count = count;
	return 0;
}

/* WIDTH@OFFSET/SIZE, in bits, after the b. */
static int parse_bit_field(struct parser *parser, struct trace_span text)
{
	struct fetch *fetch = parser->fetch;
	const char *start = text.at - 1;
	u64 width, offset, size;

	if (is_number(trace_take_item(&text, '@'), 0, &width) &&
	    is_number(trace_take_item(&text, '/'), 0, &offset) && is_number(text, 0, &size)) {
		for (size_t i = 0; types[i].form == FORM_UNSIGNED; i++) {
			if (size != 8ul * types[i].size || !width || width > size ||
			    offset > size - width)
				continue;
			fetch->type = &types[i];
			fetch->bits = width;
			fetch->shift = offset;
			return 0;
		}
	}
	return trace_refuse(parser->error, start,
			    "Expected bWIDTH@OFFSET/SIZE, inside 8, 16, 32 or 64 bits");
}

/* %pd and %pD: the name in a struct dentry, or in a struct file. */
static int read_name(struct parser *parser, const char *at, bool of_file)
{
	int err = of_file ? add_read(parser, at, offsetof(struct file, f_path.dentry), false) : 0;
	size_t name = offsetof(struct dentry, d_name.name);

	parser->path.type = NULL;
	parser->fetch->type = type_named(trace_span_of("string"));
	return err ?: add_read(parser, at, name, false) ?: add_read(parser, at, 0, false);
}

static int parse_type(struct parser *parser, struct trace_span text)
{
	struct trace_span name = text;
	int err;

	if (parser->place->kind != PROBE_USER && parser->fetch->source < FROM_COMM &&
	    (trace_span_is(text, "%pd") || trace_span_is(text, "%pD")))
		return read_name(parser, text.at, text.end[-1] == 'D');
	err = trace_take_until(&text, '[', &name) ? parse_count(parser, text) : 0;
	if (err || (parser->fetch->type = type_named(name)))
		return err;
	if (trace_take(&name, "b") && !trace_span_empty(name) && trace_is_digit(*name.at))
		return parse_bit_field(parser, name);
	return trace_refuse(parser->error, text.at > name.end ? name.at : text.at,
			    "Unknown type is specified");
}

/* Why the type does not suit the value, or NULL. */
static const char *misfit(const struct probe_place *place, const struct fetch *fetch)
{
	unsigned strings = 0;
	bool is_text = fetch->type->form == FORM_STRING || fetch->type->form == FORM_USER_STRING;

	if (fetch->source >= FROM_COMM && (fetch->type->form != FORM_STRING || fetch->count))
		return "$comm and immediate-string only accepts string type";
	if (is_text && !fetch->reads && fetch->source < FROM_NUMBER)
		return "String accepts only memory argument";
	if (fetch->type->form == FORM_SYMBOL_STRING && place->kind == PROBE_USER)
		return "The kernel does not know a program's symbols";
	if (fetch->count && !fetch->reads)
		return "Only what is in memory makes an array";
	for (const struct fetch *each = place->fetches; each <= fetch; each++)
		strings += fetch_is_string(each) ? each->count ?: 1 : 0;
	return strings > PROBE_ARGUMENTS_MAX ? "A probe has at most 128 strings" : NULL;
}

/* Reconciles the fetch's type with the C type of its value, which starts `at`. */
static int apply_c_type(struct parser *parser, const char *at)
{
	const struct typed_path *path = &parser->path;
	struct fetch *fetch = parser->fetch;

	if (path->bits) {
		if (fetch->bits || fetch->count || fetch_is_string(fetch) ||
		    path->shift + path->bits > 8 * fetch->type->size)
			return trace_refuse(parser->error, at,
					    "A bit field takes only an integer type that holds it");
		fetch->bits = path->bits;
		fetch->shift = path->shift;
	}
	if (fetch->type->form != FORM_STRING && fetch->type->form != FORM_USER_STRING)
		return 0;
	if (fetch->count || (!path->to_text_pointer && !path->to_text_array))
		return trace_refuse(parser->error, at, "This type does not fit for string.");
	return path->to_text_pointer ? add_read(parser, at, 0, false) : 0;
}

static int parse_body(struct parser *parser, struct trace_span body)
{
	struct fetch *fetch = parser->fetch;
	struct trace_span value = body, type = { body.end, body.end };
	const char *cause;
	int err;

	/* A type has no quote, and a string may have a colon. */
	for (const char *at = body.end; at-- > body.at && *at != '"';) {
		if (*at == ':')
			value.end = at;
	}
	err = parse_value(parser, value);
	if (err)
		return err;
	fetch->type = type_named(trace_span_of(fetch->source >= FROM_COMM ? "string" : parser->path.type ?: "x64"));
	if (value.end < body.end) {
		type.at = value.end + 1;
		err = parse_type(parser, type);
	}
	if (!err && parser->path.type)
		err = apply_c_type(parser, body.at);
	cause = err ? NULL : misfit(parser->place, fetch);
	return cause ? trace_refuse(parser->error, type.at, cause) : err;
}

static bool name_is_taken(const struct probe_place *place, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(trace_common_fields); i++) {
		if (!strcmp(name, trace_common_fields[i].name))
			return true;
	}
	for (unsigned i = 0; i < place->count; i++) {
		if (!strcmp(name, place->fetches[i].name))
			return true;
	}
	return !strncmp(name, "__probe_", strlen("__probe_"));
}

/* A parameter alone, with or without a type, keeps its name. */
static void give_default_name(struct fetch *fetch, struct trace_span body, unsigned number)
{
	struct trace_span name = trace_take_item(&body, ':');

	if (trace_span_is_name(name) && trace_span_length(name) <= FETCH_NAME_MAX)
		memcpy(fetch->name, name.at, trace_span_length(name));
	else
		snprintf(fetch->name, sizeof(fetch->name), "arg%u", number);
}

static int add_fetch(struct probe_place *place, struct trace_span word, struct trace_error *error)
{
	struct fetch *fetch = &place->fetches[place->count];
	struct trace_span body = word, name;
	int err;

	if (place->count == PROBE_ARGUMENTS_MAX)
		return trace_fail(error, E2BIG, word.at, "A probe has at most 128 arguments");
	if (*word.at == '\\' || !trace_take_until(&body, '=', &name))
		give_default_name(fetch, body, place->count + 1);
	else if (trace_span_length(name) > FETCH_NAME_MAX)
		return trace_refuse(error, word.at, "An argument's name has at most 32 characters");
	else if (!trace_span_is_name(name) || trace_is_digit(*name.at))
		return trace_refuse(error, word.at,
				    "Argument name must follow the same rules as C identifiers");
	else
		memcpy(fetch->name, name.at, trace_span_length(name));
	if (name_is_taken(place, fetch->name))
		return trace_refuse(error, word.at, "This argument name is already used");
	if (trace_span_empty(body))
		return trace_refuse(error, body.at, "No argument expression");
	if (trace_span_length(body) > FETCH_TEXT_MAX)
		return trace_refuse(error, body.at, "An argument has at most 63 characters");
	memcpy(fetch->text, body.at, trace_span_length(body));
	err = parse_body(
		&(struct parser){ .place = place, .fetch = fetch, .body = body.at, .error = error },
		body);
	place->count += !err;
	return err;
}

/* Adds NAME[:TYPE] in place of `word`, at which any error then points. */
static int add_parameter(struct probe_place *place, const char *name, struct trace_span type,
			 struct trace_span word, struct trace_error *error)
{
	char text[FETCH_TEXT_MAX + 2];
	int err;

	snprintf(text, sizeof(text), "%s%.*s", name, (int)trace_span_length(type), type.at);
	err = add_fetch(place, trace_span_of(text), error);
	if (err && error->at >= text + strlen(name) && !trace_span_empty(type))
		error->at = type.at + (error->at - text - strlen(name));
	else if (err)
		error->at = word.at;
	return err;
}

static bool is_not_colon(char character)
{
	return character != ':';
}

/* As on Linux, $arg* and an unnamed $argN become the parameters' names, where those are known. */
int fetch_parse(struct probe_place *place, struct trace_span word, struct trace_error *error)
{
	struct trace_span type = word, digits = trace_take_while(&type, is_not_colon);
	bool all = trace_span_is(word, FETCH_ALL_PARAMETERS);
	struct signature signature;
	u64 number = 0;
	int err = 0;

	if (!all && !(trace_take(&digits, "$arg") && is_number(digits, 10, &number) && number))
		return add_fetch(place, word, error);
	if (!place_signature(place, &signature))
		return all ? trace_refuse(error, word.at, NO_TYPES) : add_fetch(place, word, error);
	if (number > signature.count)
		return signature.variadic ? add_fetch(place, word, error)
					  : trace_fail(error, ENOENT, word.at, NO_PARAMETER);
	for (unsigned i = 0; !err && i < signature.count; i++) {
		if (all || i + 1 == number)
			err = add_parameter(place, signature.parameters[i].name, type, word, error);
	}
	return err;
}
