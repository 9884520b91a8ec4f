#include "setup.h"
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <lib/cli.h>
#include <lib/host.h>
#include <lib/io.h>
#include <lib/refusal.h>
#include <stdlib.h>
#include <string.h>

static struct strings selected; /* as SYSTEM/EVENT */

void give_up(const char *format, ...)
{
	struct buffer text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	host_send(HOSTDATA_REFUSED, text.data, text.length);
	exit(EXIT_FAILURE);
}

bool try_control(const char *file, const char *value)
{
	char *path = xasprintf(TRACING "/%s", file);
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	if (fd < 0)
		give_up("%s: %m", path);
	free(path);

	bool taken = write_all(fd, value, strlen(value));
	int cause = errno;

	close(fd);
	errno = cause;
	return taken;
}

void set_control(const char *file, const char *value)
{
	if (!try_control(file, value))
		give_up("cannot write %s to %s: %m", value, file);
}

void give_up_unknown(const char *kind, const char *pattern, const char *names)
{
	char *text = xasprintf("%s\n%s\n%s", kind, pattern, names);

	host_send(HOSTDATA_UNKNOWN, text, strlen(text));
	exit(EXIT_FAILURE);
}

void explain_refusal(const char *file, const char *value)
{
	uint64_t start = refusal_clock();

	try_control(file, value);
	refusal_explain(TRACING "/set_event", start);
}

void set_buffer_size(const char *kib)
{
	if (!try_control("buffer_size_kb", kib))
		give_up("no room for buffers of %s KiB: lower -b or raise --memory", kib);
}

/* As in set_event, a pattern with no colon may name an event or a system. */
static bool matches(const char *pattern, const char *system, const char *event)
{
	char *full = xasprintf("%s:%s", system, event);
	bool found = strchr(pattern, ':')
			     ? fnmatch(pattern, full, 0) == 0
			     : fnmatch(pattern, event, 0) == 0 || fnmatch(pattern, system, 0) == 0;

	free(full);
	return found;
}

void select_events(const char *pattern)
{
	struct buffer all = { 0 }, names = { 0 };
	char *lines, *rest, *event;

	if (!read_file(TRACING "/available_events", &all))
		give_up("available_events: %m");
	strings_free(&selected);
	rest = lines = xstrdup(buffer_string(&all));
	while ((event = strsep(&rest, "\n"))) {
		const char *system = strsep(&event, ":");

		if (event && matches(pattern, system, event)) {
			strings_add(&selected, xasprintf("%s/%s", system, event));
			buffer_printf(&names, "%s:%s ", system, event);
		}
	}
	if (!selected.count)
		give_up_unknown("event", pattern, buffer_string(&all));
	set_control("set_event", buffer_string(&names));
	free(lines);
	buffer_free(&names);
	buffer_free(&all);
}

static bool try_event_control(const char *event, const char *file, const char *value)
{
	char *path = xasprintf("events/%s/%s", event, file);
	bool taken = try_control(path, value);

	free(path);
	return taken;
}

static _Noreturn void explain(const char *event, const char *file, const char *value)
{
	explain_refusal(xasprintf("events/%s/%s", event, file), value);
	give_up("%s refused the %s '%s'", strchr(event, '/') + 1, file, value);
}

/* As in a system's filter file: events that lack its fields stay unfiltered, but not all may. */
void set_filter(const char *filter)
{
	bool taken = false;

	if (!selected.count)
		die_usage();
	for (size_t i = 0; i < selected.count; i++)
		taken |= try_event_control(selected.items[i], "filter", filter);
	if (!taken)
		explain(selected.items[0], "filter", filter);
}

void add_trigger(const char *trigger)
{
	if (!selected.count)
		die_usage();
	for (size_t i = 0; i < selected.count; i++) {
		if (!try_event_control(selected.items[i], "trigger", trigger))
			explain(selected.items[i], "trigger", trigger);
	}
}
