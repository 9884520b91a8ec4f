#include "expand.h"
#include "execute.h"
#include "options.h"
#include "shell.h"
#include "variables.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glob.h>
#include <lib/utf8.h>
#include <stdlib.h>
#include <string.h>

/* The field being built, in two spellings, since only its end shows whether it is a glob. */
struct expansion {
	struct strings *fields; /* NULL if the result is one string */
	struct buffer text;
	struct buffer pattern;
	bool started; /* it is a field even if empty */
	bool has_wildcard;
	bool after_space; /* the last field ended at white space, which absorbs one delimiter */
};

static void expand_parts(struct expansion *expansion, const struct part *parts, bool is_operand);

static bool add_matches(struct expansion *expansion)
{
	glob_t matches;

	if (!expansion->has_wildcard || shell.noglob ||
	    glob(expansion->pattern.data, 0, NULL, &matches) != 0)
		return false;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		strings_add(expansion->fields, xstrdup(matches.gl_pathv[i]));
	globfree(&matches);
	return true;
}

static void end_field(struct expansion *expansion)
{
	if (expansion->started && !add_matches(expansion))
		strings_add(expansion->fields, buffer_take(&expansion->text));
	buffer_free(&expansion->text);
	buffer_free(&expansion->pattern);
	*expansion = (struct expansion){ .fields = expansion->fields };
}

static void add_char(struct expansion *expansion, char c, bool quoted)
{
	if (quoted && strchr("\\*?[]!^-", c))
		buffer_add_char(&expansion->pattern, '\\');
	else if (c == '*' || c == '?' || (c == ']' && strchr(buffer_string(&expansion->text), '[')))
		expansion->has_wildcard = true;
	buffer_add_char(&expansion->pattern, c);
	buffer_add_char(&expansion->text, c);
	expansion->started = true;
	expansion->after_space = false;
}

static void add_literal(struct expansion *expansion, const char *text, bool quoted)
{
	expansion->started |= quoted;
	for (; *text; text++)
		add_char(expansion, *text, quoted);
}

/* The result of a substitution, which IFS splits unless it is quoted. */
static void add_value(struct expansion *expansion, const char *value, bool quoted)
{
	const char *separators = variable_get_or("IFS", DEFAULT_IFS);

	if (quoted || !expansion->fields) {
		add_literal(expansion, value, quoted);
		return;
	}
	for (; *value; value++) {
		if (!strchr(separators, *value)) {
			add_char(expansion, *value, false);
		} else if (!isspace(*value)) {
			expansion->started |= !expansion->after_space;
			end_field(expansion);
		} else if (expansion->started) {
			end_field(expansion);
			expansion->after_space = true;
		}
	}
}

static void add_owned(struct expansion *expansion, char *value, bool quoted)
{
	add_value(expansion, value, quoted);
	free(value);
}

static char *join_arguments(char separator)
{
	struct buffer joined = { 0 };

	for (size_t i = 0; i < shell.arguments.count; i++) {
		if (i && separator)
			buffer_add_char(&joined, separator);
		buffer_add_string(&joined, shell.arguments.items[i]);
	}
	return buffer_take(&joined);
}

static const char *positional_parameter(const char *digits)
{
	size_t index = strtoul(digits, NULL, 10);

	if (index > shell.arguments.count)
		return NULL;
	return index ? shell.arguments.items[index - 1] : shell.name;
}

/* A copy of the value, or NULL if the parameter is unset. */
static char *parameter_value(const char *name)
{
	struct buffer letters = { 0 };
	const char *value;

	switch (*name) {
	case '?':
		return xasprintf("%d", shell.status);
	case '$':
		return xasprintf("%d", shell.pid);
	case '!':
		return shell.last_background ? xasprintf("%d", shell.last_background) : NULL;
	case '#':
		return xasprintf("%zu", shell.arguments.count);
	case '@':
		return join_arguments(' ');
	case '*':
		return join_arguments(*variable_get_or("IFS", DEFAULT_IFS));
	case '-':
		options_letters(&letters);
		return buffer_take(&letters);
	default:
		value = isdigit(*name) ? positional_parameter(name) : variable_get(name);
		return value ? xstrdup(value) : NULL;
	}
}

/* Shortens `value` in place by the prefix or suffix that the part's pattern matches. */
static void cut_match(char *value, const struct part *part)
{
	char *pattern = expand_pattern(part->operand);
	bool prefix = part->operation == PARAMETER_CUT_PREFIX;
	size_t length = strlen(value);

	for (size_t i = 0; i <= length; i++) {
		size_t at = prefix == part->longest ? length - i : i;
		char boundary = value[at];
		bool matches;

		if (is_utf8_continuation(boundary))
			continue;
		if (prefix)
			value[at] = '\0';
		matches = fnmatch(pattern, prefix ? value : value + at, 0) == 0;
		value[at] = boundary;
		if (!matches)
			continue;
		if (prefix)
			memmove(value, value + at, length - at + 1);
		else
			value[at] = '\0';
		break;
	}
	free(pattern);
}

/* ${x-word}, ${x=word} and ${x?word}, when x has no value. */
static void expand_fallback(struct expansion *expansion, const struct part *part)
{
	char *word;

	if (part->operation == PARAMETER_DEFAULT) {
		expand_parts(expansion, part->operand, true);
		return;
	}
	word = expand_string(part->operand);
	if (part->operation == PARAMETER_REQUIRE)
		shell_abort("%s: %s", part->text, *word ? word : "has no value");
	else if (!is_name(part->text))
		shell_abort("%s: cannot be assigned", part->text);
	else if (!shell.unwind)
		variable_set(part->text, word, 0);
	add_owned(expansion, word, part->quoted);
}

static void expand_set_parameter(struct expansion *expansion, const struct part *part, char *value)
{
	if (part->operation == PARAMETER_LENGTH) {
		add_owned(expansion, xasprintf("%zu", utf8_length(value)), part->quoted);
		return;
	}
	if (part->operation == PARAMETER_CUT_PREFIX || part->operation == PARAMETER_CUT_SUFFIX)
		cut_match(value, part);
	add_value(expansion, value, part->quoted);
}

static bool expand_arguments(struct expansion *expansion, const struct part *part)
{
	if (part->operation != PARAMETER_VALUE || !expansion->fields ||
	    !(*part->text == '@' || (*part->text == '*' && !part->quoted)))
		return false;
	for (size_t i = 0; i < shell.arguments.count; i++) {
		if (i)
			end_field(expansion);
		add_value(expansion, shell.arguments.items[i], part->quoted);
	}
	return true;
}

static void expand_parameter(struct expansion *expansion, const struct part *part)
{
	char *value = parameter_value(part->text), empty[] = "";
	bool missing = !value || (part->empty_is_unset && !*value);

	expansion->started |= part->quoted;
	switch (part->operation) {
	case PARAMETER_ALTERNATIVE:
		if (!missing)
			expand_parts(expansion, part->operand, true);
		break;
	case PARAMETER_DEFAULT:
	case PARAMETER_ASSIGN:
	case PARAMETER_REQUIRE:
		if (missing)
			expand_fallback(expansion, part);
		else
			add_value(expansion, value, part->quoted);
		break;
	default:
		if (missing && shell.nounset)
			shell_abort("%s: is not set", part->text);
		else
			expand_set_parameter(expansion, part, value ? value : empty);
	}
	free(value);
}

static void expand_arithmetic(struct expansion *expansion, const struct part *part)
{
	char *expression = expand_string(part->operand);

	if (!shell.unwind)
		add_owned(expansion, xasprintf("%ld", arithmetic_evaluate(expression)),
			  part->quoted);
	free(expression);
}

/* Returns the text after a leading "~", once the home directory has taken its place. */
static const char *expand_tilde(struct expansion *expansion, const struct part *part)
{
	const char *text = part->text, *home;

	if (part->quoted || text[0] != '~' || (text[1] ? text[1] != '/' : part->next != NULL))
		return text;
	home = variable_get("HOME");
	if (!home)
		return text;
	add_literal(expansion, home, true);
	return text + 1;
}

static void expand_parts(struct expansion *expansion, const struct part *parts, bool is_operand)
{
	for (const struct part *part = parts; part && !shell.unwind; part = part->next) {
		const char *text;

		switch (part->kind) {
		case PART_TEXT:
			text = part == parts ? expand_tilde(expansion, part) : part->text;
			if (is_operand)
				add_value(expansion, text, part->quoted);
			else
				add_literal(expansion, text, part->quoted);
			break;
		case PART_PARAMETER:
			if (!expand_arguments(expansion, part))
				expand_parameter(expansion, part);
			break;
		case PART_COMMAND:
			add_owned(expansion, execute_captured(part->command), part->quoted);
			break;
		case PART_ARITHMETIC:
			expand_arithmetic(expansion, part);
			break;
		}
	}
}

/* These commands take assignments, whose values are not to be split. */
static bool is_declaration(const struct strings *fields)
{
	const char *name = fields->count ? fields->items[0] : "";

	return strcmp(name, "export") == 0 || strcmp(name, "local") == 0 ||
	       strcmp(name, "readonly") == 0;
}

void expand_words(const struct word *words, struct strings *fields)
{
	for (; words && !shell.unwind; words = words->next) {
		struct expansion expansion = { .fields = fields };

		if (is_assignment(words->parts) && is_declaration(fields)) {
			strings_add(fields, expand_assignment(words->parts));
		} else {
			expand_parts(&expansion, words->parts, false);
			end_field(&expansion);
		}
	}
}

char *expand_string(const struct part *parts)
{
	struct expansion expansion = { 0 };

	expand_parts(&expansion, parts, false);
	buffer_free(&expansion.pattern);
	return buffer_take(&expansion.text);
}

char *expand_assignment(const struct part *parts)
{
	size_t prefix = name_length(parts->text) + 1;
	struct expansion expansion = { 0 };
	struct part value = *parts;

	/* The value is a word of its own, so that it can start with a tilde. */
	value.text += prefix;
	buffer_add(&expansion.text, parts->text, prefix);
	expand_parts(&expansion, &value, false);
	buffer_free(&expansion.pattern);
	return buffer_take(&expansion.text);
}

char *expand_pattern(const struct part *parts)
{
	struct expansion expansion = { 0 };

	expand_parts(&expansion, parts, false);
	buffer_free(&expansion.text);
	return buffer_take(&expansion.pattern);
}
