#include "complete.h"
#include "builtins.h"
#include "functions.h"
#include "variables.h"

#include <lib/io.h>
#include <lib/utf8.h>
#include <stdlib.h>
#include <string.h>

#define WORD_BREAKS " \t;&|()<>`"
#define SPECIAL_CHARACTERS WORD_BREAKS "\"'\\$*?[#~"

/* What is known of the word under the cursor. The line may not parse yet, so this is a guess. */
struct context {
	struct buffer word; /* with its quoting removed */
	char quote;	    /* the one still open */
	bool at_command;
	bool after_redirection;
	bool only_directories;
};

static void end_word(struct context *context, char separator)
{
	const char *word = buffer_string(&context->word);

	if (*word && !context->after_redirection && context->at_command) {
		context->only_directories = strcmp(word, "cd") == 0;
		context->at_command = is_reserved_word(word) || word[name_length(word)] == '=';
	}
	if (*word)
		context->after_redirection = false;
	buffer_truncate(&context->word, 0);
	if (strchr("<>", separator)) {
		context->after_redirection = true;
	} else if (strchr(";&|(`", separator)) {
		context->at_command = !context->after_redirection || context->at_command;
		context->only_directories = false;
	}
}

static void scan_line(struct context *context, const char *line, size_t cursor)
{
	for (size_t i = 0; i < cursor; i++) {
		char c = line[i];

		if (c == '\\' && context->quote != '\'' && i + 1 < cursor)
			buffer_add_char(&context->word, line[++i]);
		else if (c == context->quote)
			context->quote = '\0';
		else if (!context->quote && (c == '\'' || c == '"'))
			context->quote = c;
		else if (!context->quote && strchr(WORD_BREAKS, c))
			end_word(context, c);
		else
			buffer_add_char(&context->word, c);
	}
}

static void find_commands(struct strings *found, const char *prefix)
{
	struct strings names = { 0 }, directories = { 0 };

	builtin_names(&names);
	for (const struct function *entry = functions_first(); entry; entry = entry->next)
		strings_add(&names, xstrdup(entry->definition->name));
	path_list_split(variable_get_or("PATH", DEFAULT_PATH), &directories);
	for (size_t i = 0; i < directories.count; i++)
		list_directory(directories.items[i], &names);
	strings_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		if (starts_with(names.items[i], prefix) &&
		    (i == 0 || strcmp(names.items[i], names.items[i - 1]) != 0))
			strings_add(found, xstrdup(names.items[i]));
	}
	strings_free(&directories);
	strings_free(&names);
}

static void find_variables(struct strings *found, const char *prefix)
{
	for (const struct variable *entry = variables_first(); entry; entry = entry->next) {
		if (entry->value && starts_with(entry->name, prefix))
			strings_add(found, xstrdup(entry->name));
	}
}

/* The word up to `name`, with a leading ~ or $VARIABLE expanded. */
static char *directory_of(const char *word, const char *name)
{
	size_t skipped = 0;
	const char *value = "";

	if (word == name)
		return xstrdup(".");
	if (starts_with(word, "~/")) {
		skipped = 1;
		value = variable_get_or("HOME", "~");
	} else if (*word == '$') {
		char *variable = xstrndup(word + 1, name_length(word + 1));

		skipped = 1 + strlen(variable);
		value = variable_get_or(variable, "");
		free(variable);
	}
	return xasprintf("%s%.*s", value, (int)(name - word - skipped), word + skipped);
}

static void find_paths(struct strings *found, const struct context *context, const char *prefix)
{
	char *directory = directory_of(buffer_string(&context->word), prefix);
	struct strings names = { 0 };

	list_directory(directory, &names);
	if (strcmp(prefix, "..") == 0)
		strings_add(&names, xstrdup(prefix));
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		char *path;

		if (!starts_with(name, prefix) || (*name == '.' && !*prefix))
			continue;
		path = path_join(directory, name);
		if (is_directory(path))
			strings_add(found, xasprintf("%s/", name));
		else if (!context->only_directories)
			strings_add(found, xstrdup(name));
		free(path);
	}
	strings_free(&names);
	free(directory);
}

/* Returns the end of the word, which the candidates start with. */
static const char *find_candidates(struct strings *found, const struct context *context)
{
	const char *word = buffer_string(&context->word);
	const char *slash = strrchr(word, '/');

	if (!slash && *word == '$') {
		find_variables(found, word + 1);
		return word + 1;
	}
	if (!slash && context->at_command && !context->after_redirection)
		find_commands(found, word);
	if (!found->count)
		find_paths(found, context, slash ? slash + 1 : word);
	return slash ? slash + 1 : word;
}

static size_t common_length(const struct strings *names)
{
	const char *first = names->items[0];
	size_t length = strlen(first);

	for (size_t i = 1; i < names->count; i++) {
		while (strncmp(first, names->items[i], length) != 0)
			length--;
	}
	while (length && is_utf8_continuation(first[length]))
		length--;
	return length;
}

static void add_quoted(struct buffer *out, char c, char quote)
{
	if (c == '\'' && quote == '\'')
		buffer_add_string(out, "'\\'");
	else if (quote != '\'' && strchr(quote ? "\"\\$`" : SPECIAL_CHARACTERS, c))
		buffer_add_char(out, '\\');
	buffer_add_char(out, c);
}

void completion_find(struct completion *completion, const char *line, size_t cursor)
{
	struct context context = { .at_command = true };
	const struct strings *candidates = &completion->candidates;
	size_t typed;

	*completion = (struct completion){ 0 };
	scan_line(&context, line, cursor);
	typed = strlen(find_candidates(&completion->candidates, &context));
	if (candidates->count) {
		const char *first = candidates->items[0];
		size_t common = common_length(candidates);

		for (size_t i = typed; i < common; i++)
			add_quoted(&completion->insertion, first[i], context.quote);
		if (candidates->count == 1 && !strchr(first, '/')) {
			if (context.quote)
				buffer_add_char(&completion->insertion, context.quote);
			if (line[cursor] != ' ')
				buffer_add_char(&completion->insertion, ' ');
		}
	}
	buffer_free(&context.word);
}

void completion_free(struct completion *completion)
{
	buffer_free(&completion->insertion);
	strings_free(&completion->candidates);
}
