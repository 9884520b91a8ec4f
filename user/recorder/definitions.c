/* The events that -e defines, as lines of dynamic_events. */
#include "setup.h"
#include <lib/cli.h>
#include <lib/io.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFINITIONS "dynamic_events"

static struct strings defined; /* as SYSTEM:EVENT */

/* A definition has several words, and a pattern one. */
static bool is_definition(const char *text)
{
	return strchr(text, ' ');
}

static void check_layer(const char *definition)
{
	bool synthetic = definition[strspn(definition, " ")] == 's';

	if (access(synthetic ? TRACING "/" DEFINITIONS : TRACING "/kprobe_events", F_OK) < 0)
		give_up("'%s' needs the layer %s, which this kernel was built without", definition,
			synthetic ? "analysis" : "probes");
}

static char *list_definitions(struct buffer *list)
{
	if (!read_file(TRACING "/" DEFINITIONS, list))
		give_up(DEFINITIONS ": %m");
	return xstrdup(buffer_string(list));
}

/* The kernel may choose the name, so it is taken from the line that the file has gained. */
void define_event(const char *text)
{
	struct buffer before = { 0 }, after = { 0 };
	char *old, *new, *line, *name;

	if (!is_definition(text))
		return;
	check_layer(text);
	old = list_definitions(&before);
	if (!try_control(DEFINITIONS, text)) {
		explain_refusal(DEFINITIONS, text);
		give_up("the kernel refused the definition '%s'", text);
	}
	line = new = list_definitions(&after);
	if (after.length <= before.length)
		give_up("'%s' defines no event", text);
	for (size_t i = 0; old[i] == new[i]; i++) {
		if (new[i] == '\n')
			line = new + i + 1;
	}
	name = strchr(line, ':') + 1;
	name[strcspn(name, " \t\n")] = '\0';
	*strchr(name, '/') = ':';
	strings_add(&defined, xstrdup(name));
	free(old);
	free(new);
	buffer_free(&before);
	buffer_free(&after);
}

const char *next_pattern(const char *text)
{
	static size_t taken;

	return is_definition(text) ? defined.items[taken++] : text;
}
