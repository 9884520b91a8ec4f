/* Choosing a tracer, its functions and its options. */
#include "setup.h"
#include <fnmatch.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <lib/memory.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTIONS TRACING "/available_filter_functions"

bool traces_functions(void)
{
	return access(FUNCTIONS, F_OK) == 0;
}

/* A kernel that lacks the file has none of its names. */
static char *names_in(const char *path)
{
	struct buffer text = { 0 };

	read_file(path, &text);
	return buffer_take(&text);
}

void set_tracer(const char *name)
{
	char *all;

	if (try_control("current_tracer", name))
		return;
	all = names_in(TRACING "/available_tracers");
	for (char *rest = xstrdup(all), *each; (each = strsep(&rest, " \n"));) {
		if (strcmp(each, name) == 0)
			give_up("cannot start the tracer %s: %m", name);
	}
	for (char *space = all; (space = strchr(space, ' '));)
		*space = '\n';
	give_up_unknown("tracer", name, all);
}

void set_option(const char *name)
{
	struct buffer both = { 0 };

	if (try_control("trace_options", name))
		return;
	for (char *rest = names_in(TRACING "/trace_options"), *each;
	     (each = strsep(&rest, "\n")) && *each;) {
		each += starts_with(each, "no") ? strlen("no") : 0;
		buffer_printf(&both, "%s%s\n", starts_with(name, "no") ? "no" : "", each);
	}
	give_up_unknown("option", name, buffer_string(&both));
}

/* The kernel takes a pattern only once it has seen its end. */
void add_functions(const char *file, const char *pattern)
{
	char *line = xasprintf("%s\n", pattern), *glob;

	if (traces_functions() && try_control(file, line)) {
		free(line);
		return;
	}
	glob = xstrndup(pattern, strcspn(pattern, ":"));
	for (char *rest = names_in(FUNCTIONS), *each; (each = strsep(&rest, " \n")) && *each;) {
		if (!*glob || fnmatch(glob, each, 0) == 0) {
			explain_refusal(file, line);
			give_up("%s refused '%s'", file, pattern);
		}
	}
	give_up_unknown("function", glob, names_in(FUNCTIONS));
}

/* trace-cmd's rule. */
static bool is_regular_expression(const char *pattern)
{
	return !strchr(pattern, ':') && fnmatch("*[!A-Za-z0-9_.*?]*", pattern, 0) == 0;
}

void add_functions_or_matches(const char *file, const char *pattern)
{
	struct buffer matches = { 0 };
	regmatch_t match;
	regex_t regex;
	char *all;

	if (!is_regular_expression(pattern)) {
		add_functions(file, pattern);
		return;
	}
	if (regcomp(&regex, pattern, REG_ICASE))
		give_up("'%s' is not a regular expression", pattern);
	all = names_in(FUNCTIONS);
	for (char *rest = all, *each; (each = strsep(&rest, " \n")) && *each;) {
		if (regexec(&regex, each, 1, &match, 0) == 0 && !match.rm_so && !each[match.rm_eo])
			buffer_printf(&matches, "%s\n", each);
	}
	if (!matches.length)
		give_up_unknown("function", pattern, names_in(FUNCTIONS));
	set_control(file, buffer_string(&matches));
	regfree(&regex);
	buffer_free(&matches);
	free(all);
}
