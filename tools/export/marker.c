#include "marker.h"

#include "text.h"

#define PID_DIGITS 7
#define COUNTER_DIGITS 19
#define COOKIE_DIGITS 20

static size_t count_digits(const char *text)
{
	return strspn(text, "0123456789");
}

/* Returns what follows 1 to `most` digits, or NULL. */
static const char *skip_digits(const char *text, size_t most)
{
	size_t count = count_digits(text);

	return count && count <= most ? text + count : NULL;
}

static bool is_value(const char *text, bool of_counter)
{
	text = skip_digits(text + (*text == '-'), of_counter ? COUNTER_DIGITS : COOKIE_DIGITS);
	if (text && of_counter && *text == '.')
		text = skip_digits(text + 1, COUNTER_DIGITS);
	return text && !*text;
}

/* Ends a part at `bar`, and returns what follows. */
static char *cut(char *bar)
{
	if (!bar)
		return NULL;
	*bar = '\0';
	return bar + 1;
}

/* PID|[TRACK|]NAME[|VALUE], where only the name may hold bars. */
static bool parse_process_form(struct marker *marker, const char *parts)
{
	static GString *copy;
	const char *after_pid = skip_digits(parts, PID_DIGITS);

	if (!after_pid || *after_pid != '|')
		return false;
	marker->pid = g_ascii_strtoull(parts, NULL, 10);
	append(text_reset(&copy), after_pid + 1);

	char *rest = copy->str;

	if (marker->form != 'N') {
		marker->value = cut(strrchr(rest, '|'));
		if (!marker->value || !is_value(marker->value, marker->form == 'C'))
			return false;
	}
	if (strchr("NGH", marker->form)) {
		marker->track = rest;
		rest = cut(strchr(rest, '|'));
	}
	if (rest)
		marker->name = rest;
	return marker->pid < PID_LIMIT && (rest || marker->form == 'H');
}

static bool parse(struct marker *marker, const char *text)
{
	if (!*text || text[1] != '|')
		return equal(text, "E");

	const char *parts = text + 2, *after_pid = parts + count_digits(parts);

	switch (marker->form) {
	case 'E':
		return !*after_pid || *after_pid == '|';
	case 'B':
	case 'I':
		marker->name = after_pid + 1;
		return after_pid > parts && *after_pid == '|';
	default:
		return strchr("CSFNGH", marker->form) && parse_process_form(marker, parts);
	}
}

struct marker marker_parse(const char *text)
{
	struct marker marker = { .form = *text, .name = text };

	return parse(&marker, text) ? marker : (struct marker){ .form = 'I', .name = text };
}
