#include "options.h"

#include "shell.h"

#include <string.h>

static const struct shell_option {
	char letter;
	const char *name;
	bool *value;
} options[] = {
	{ 'e', "errexit", &shell.errexit },    { 'f', "noglob", &shell.noglob },
	{ 'u', "nounset", &shell.nounset },    { 'x', "xtrace", &shell.xtrace },
	{ '\0', "pipefail", &shell.pipefail },
};

static bool set_option(char letter, const char *name, bool value)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (name ? strcmp(name, options[i].name) == 0 : letter == options[i].letter) {
			*options[i].value = value;
			return true;
		}
	}
	return false;
}

char **options_parse(char **words, bool (*other)(char letter))
{
	while (*words && (**words == '-' || **words == '+') && (*words)[1]) {
		const char *word = *words++;

		if (strcmp(word, "--") == 0)
			break;
		for (const char *letter = word + 1; *letter; letter++) {
			const char *name = *letter == 'o' && *words ? *words++ : NULL;

			if (set_option(*letter, name, *word == '-') || (other && other(*letter)))
				continue;
			shell_error("unknown option %c%c%s%s", *word, *letter, name ? " " : "",
				    name ? name : "");
			return NULL;
		}
	}
	return words;
}

void options_list(struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		buffer_printf(out, "set %co %s\n", *options[i].value ? '-' : '+', options[i].name);
}

void options_letters(struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (*options[i].value && options[i].letter)
			buffer_add_char(out, options[i].letter);
	}
	if (shell.interactive)
		buffer_add_char(out, 'i');
}
