/*
 * Converts modules' parameters from and to text.
 *
 * A module reads its variables with no lock, perhaps in a probe. So a number or pointer changes in
 * one store, a buffer always has a NUL, and a string that a charp has once pointed to stays until
 * the module goes.
 */
#include "parameters.h"

#include <kernel/slab.h>
#include <kernel/string.h>

#define MAX_CHARP_LENGTH 1024
#define BITS_IN_BYTE 8

struct parameter_string {
	struct parameter_string *next;
	const struct module_parameter *parameter;
	size_t length;
	char text[]; /* of an array: with NULs for the commas */
};

static u64 unsigned_limit(const struct module_parameter *parameter)
{
	return ~0UL >> (sizeof(u64) - parameter->size) * BITS_IN_BYTE;
}

static void *element(const struct module_parameter *parameter, unsigned int index)
{
	return (char *)parameter->value + (size_t)index * parameter->size;
}

static u64 load_element(const struct module_parameter *parameter, unsigned int index)
{
	void *at = element(parameter, index);

	switch (parameter->size) {
	case sizeof(u8):
		return READ_ONCE(*(u8 *)at);
	case sizeof(u16):
		return READ_ONCE(*(u16 *)at);
	case sizeof(u32):
		return READ_ONCE(*(u32 *)at);
	default:
		return READ_ONCE(*(u64 *)at);
	}
}

static void store_element(const struct module_parameter *parameter, unsigned int index, u64 bits)
{
	void *at = element(parameter, index);

	switch (parameter->size) {
	case sizeof(u8):
		__atomic_store_n((u8 *)at, (u8)bits, __ATOMIC_RELEASE);
		break;
	case sizeof(u16):
		__atomic_store_n((u16 *)at, (u16)bits, __ATOMIC_RELEASE);
		break;
	case sizeof(u32):
		__atomic_store_n((u32 *)at, (u32)bits, __ATOMIC_RELEASE);
		break;
	default:
		__atomic_store_n((u64 *)at, bits, __ATOMIC_RELEASE);
	}
}

static int parse_integer(const struct module_parameter *parameter, struct trace_span text,
			 u64 *bits, struct trace_error *error)
{
	u64 limit = unsigned_limit(parameter), magnitude;
	bool negative = false;
	int err;

	text = trace_trim(text);
	if (parameter->kind == PARAM_SIGNED) {
		negative = trace_span_length(text) > 1 && trace_is_digit(text.at[1]) &&
			   trace_take(&text, "-");
		limit = limit / 2 + negative;
	}
	err = trace_parse_number(text, 0, &magnitude, error);
	if (err)
		return err;
	if (magnitude > limit)
		return trace_fail(error, ERANGE, text.at, "Number does not fit the type");
	*bits = negative ? -magnitude : magnitude;
	return 0;
}

/* As on Linux, the start of the word decides. */
static int parse_bool(const struct module_parameter *parameter, struct trace_span text, u64 *bits,
		      struct trace_error *error)
{
	static const struct {
		const char *start;
		bool value;
	} words[] = {
		{ "1", true },	{ "y", true },	{ "t", true },	{ "on", true },
		{ "0", false }, { "n", false }, { "f", false }, { "of", false },
	};
	char lower[sizeof("on")] = { 0 };

	text = trace_trim(text);
	for (size_t i = 0; i < min(trace_span_length(text), sizeof(lower) - 1); i++)
		lower[i] = (char)(text.at[i] +
				  (text.at[i] >= 'A' && text.at[i] <= 'Z' ? 'a' - 'A' : 0));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strncmp(lower, words[i].start, strlen(words[i].start))) {
			*bits = words[i].value != (parameter->kind == PARAM_INVERSE_BOOL);
			return 0;
		}
	}
	return trace_refuse(error, text.at, "Expected y, n, 1, 0, on or off");
}

static int parse_element(const struct module_parameter *parameter, struct trace_span text,
			 u64 *bits, struct trace_error *error)
{
	switch (parameter->kind) {
	case PARAM_BOOL:
	case PARAM_INVERSE_BOOL:
		return parse_bool(parameter, text, bits, error);
	case PARAM_POINTER:
		*bits = (u64)text.at;
		if (trace_span_length(text) > MAX_CHARP_LENGTH)
			return trace_fail(error, ENOSPC, text.at, "String is too long");
		return 0;
	default:
		return parse_integer(parameter, text, bits, error);
	}
}

/* Checks each element of `value`, and with `publish` also stores it. Gives their number. */
static int parse_elements(const struct module_parameter *parameter, struct trace_span value,
			  char separator, bool publish, struct trace_error *error)
{
	unsigned int count = 0;

	for (bool more = true; more; count++) {
		struct trace_span item;
		u64 bits = 0;
		int err;

		if (count && count == parameter->capacity)
			return trace_refuse(error, value.at, "Too many values");
		more = parameter->capacity && trace_take_until(&value, separator, &item);
		err = parse_element(parameter, more ? item : value, &bits, error);
		if (err)
			return err;
		if (publish)
			store_element(parameter, count, bits);
	}
	return (int)count;
}

/* Moves `value` to memory that lasts. A value that the parameter has had before costs no more. */
static int keep_string(struct loaded_module *module, const struct module_parameter *parameter,
		       struct trace_span *value)
{
	size_t length = trace_span_length(*value);
	struct parameter_string *copy = kzalloc(sizeof(*copy) + length + 1), *kept;

	if (!copy)
		return -ENOMEM;
	copy->parameter = parameter;
	copy->length = length;
	for (size_t i = 0; i < length; i++) {
		if (!parameter->capacity || value->at[i] != ',')
			copy->text[i] = value->at[i];
	}
	for (kept = module->strings; kept; kept = kept->next) {
		if (kept->parameter == parameter && kept->length == length &&
		    !memcmp(kept->text, copy->text, length))
			break;
	}
	if (kept) {
		kfree(copy);
	} else {
		copy->next = module->strings;
		module->strings = kept = copy;
	}
	*value = (struct trace_span){ kept->text, kept->text + length };
	return 0;
}

static int store_buffer(const struct module_parameter *parameter, struct trace_span value,
			struct trace_error *error)
{
	size_t length = trace_span_length(value);
	char *buffer = parameter->value;

	if (length >= parameter->size)
		return trace_fail(error, ENOSPC, value.at, "String is too long");
	__atomic_store_n(&buffer[length], '\0', __ATOMIC_SEQ_CST);
	memcpy(buffer, value.at, length);
	return 0;
}

int module_parameter_store(struct loaded_module *module, const struct module_parameter *parameter,
			   struct trace_span value, struct trace_error *error)
{
	char separator = ',';
	int count;

	if (parameter->kind == PARAM_STRING)
		return store_buffer(parameter, value, error);
	count = parse_elements(parameter, value, separator, false, error);
	if (count < 0)
		return count;
	if (parameter->kind == PARAM_POINTER) {
		if (keep_string(module, parameter, &value))
			return trace_fail(error, ENOMEM, value.at, "Out of memory");
		separator = '\0';
	}
	parse_elements(parameter, value, separator, true, error);
	if (parameter->count)
		__atomic_store_n(parameter->count, count, __ATOMIC_RELEASE);
	return 0;
}

static void show_element(const struct module_parameter *parameter, u64 bits, struct text *text)
{
	u64 limit = unsigned_limit(parameter);

	switch (parameter->kind) {
	case PARAM_SIGNED:
		text_printf(text, "%ld", (long)(bits > limit / 2 ? bits | ~limit : bits));
		break;
	case PARAM_HEX:
		text_printf(text, "0x%06lx", bits);
		break;
	case PARAM_BOOL:
	case PARAM_INVERSE_BOOL:
		text_puts(text, (bits != 0) == (parameter->kind == PARAM_BOOL) ? "Y" : "N");
		break;
	case PARAM_POINTER:
		text_puts(text, bits ? (const char *)bits : "(null)");
		break;
	default:
		text_printf(text, "%lu", bits);
	}
}

void module_parameter_show(const struct module_parameter *parameter, struct text *text)
{
	unsigned int count = max(parameter->capacity, 1U);

	if (parameter->kind == PARAM_STRING) {
		text_append(text, parameter->value, strnlen(parameter->value, parameter->size));
		text_puts(text, "\n");
		return;
	}
	if (parameter->count)
		count = min(count, (unsigned int)READ_ONCE(*parameter->count));
	for (unsigned int i = 0; i < count; i++) {
		show_element(parameter, load_element(parameter, i), text);
		text_puts(text, i + 1 < count ? "," : "\n");
	}
}

static const struct module_parameter *parameter_named(const struct loaded_module *module,
						      const char *name)
{
	for (const struct module_parameter *parameter = module->parameters;
	     parameter < module->parameters_end; parameter++) {
		const char *own = parameter->name, *given = name;

		for (; *own && *own == (*given == '-' ? '_' : *given); own++)
			given++;
		if (!*own && !*given)
			return parameter;
	}
	return NULL;
}

/* Cuts off the next word, in which quotes protect white space. Gives NULL at the end. */
static char *take_word(char **cursor)
{
	char *word = *cursor, *end;
	bool quoted = false;

	while (trace_is_space(*word))
		word++;
	for (end = word; *end && (quoted || !trace_is_space(*end)); end++)
		quoted ^= *end == '"';
	*cursor = *end ? end + 1 : end;
	*end = '\0';
	return *word ? word : NULL;
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (text[0] != '"')
		return text;
	if (length > 1 && text[length - 1] == '"')
		text[length - 1] = '\0';
	return text + 1;
}

/* `word` is NAME or NAME=VALUE, and either all of it or the value may be in quotes. */
static int set_one(struct loaded_module *module, char *word)
{
	char *name = unquote(word), *equals = strchr(name, '=');
	const struct module_parameter *parameter;
	struct trace_error error = { 0 };
	const char *value = "1";
	int err;

	if (equals) {
		*equals = '\0';
		value = unquote(equals + 1);
	}
	parameter = parameter_named(module, name);
	if (!parameter) {
		pr_warn("%s: unknown parameter '%s' ignored\n", module->module.name, name);
		return 0;
	}
	if (!equals && (parameter->kind != PARAM_BOOL || parameter->capacity))
		return module_refuse(module, -EINVAL, "parameter '%s' needs a value", name);

	mutex_lock(&module_list_lock);
	err = module_parameter_store(module, parameter, trace_span_of(value), &error);
	mutex_unlock(&module_list_lock);
	if (err)
		return module_refuse(module, err, "parameter '%s' cannot be '%.64s': %s", name,
				     value, error.cause);
	return 0;
}

int module_parameters_set(struct loaded_module *module, char *text)
{
	int err = 0;

	for (char *word; !err && (word = take_word(&text));) {
		if (!strcmp(word, "--")) {
			pr_warn("%s: parameters after '--' ignored\n", module->module.name);
			break;
		}
		err = set_one(module, word);
	}
	return err;
}

void module_parameters_free(struct loaded_module *module)
{
	while (module->strings) {
		struct parameter_string *string = module->strings;

		module->strings = string->next;
		kfree(string);
	}
}
