/* The kernel's command line: options separated by spaces, which double quotes can protect. */
#include <kernel/init.h>
#include <kernel/string.h>

/* The options without their quotes, each terminated; an empty one ends them. */
static char options[CMDLINE_MAX + 1];
/* Whether the option that starts at the same offset has been asked for. */
static bool claimed[CMDLINE_MAX];

void cmdline_init(void)
{
	char *out = options;
	bool quoted = false;

	for (const char *in = boot_info.cmdline; *in; in++) {
		if (*in == '"')
			quoted = !quoted;
		else if (quoted || !strchr(" \t\n", *in))
			*out++ = *in;
		else if (out > options && out[-1])
			*out++ = '\0';
	}
}

const char *cmdline_get(const char *name)
{
	size_t length = strlen(name);
	const char *value = NULL;

	for (const char *option = options; *option; option += strlen(option) + 1) {
		if (strncmp(option, name, length) != 0 || (option[length] && option[length] != '='))
			continue;
		value = option + length + (option[length] == '=');
		claimed[option - options] = true;
	}
	return value;
}

size_t cmdline_unclaimed(const char **environment, size_t capacity)
{
	size_t count = 0;

	for (const char *option = options; *option; option += strlen(option) + 1) {
		/* A name with a dot is addressed to some part of a kernel, never to init. */
		size_t name_length = strcspn(option, "=.");

		if (name_length && option[name_length] == '=' && !claimed[option - options] &&
		    count < capacity)
			environment[count++] = option;
	}
	return count;
}
