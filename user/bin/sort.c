#include <ctype.h>
#include <lib/cli.h>
#include <lib/input.h>
#include <lib/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char synopsis[] = "[-nru] [-t SEPARATOR] [-k FIRST[,LAST]] [FILE...]";

static bool numeric, reverse, unique;
static char separator;			 /* NUL if a field is blanks and then non-blanks */
static long first_field = 1, last_field; /* 0 for the end of the line */
static struct strings lines;

static const char *end_of_field(const char *line, long field)
{
	for (long i = 0; i < field && *line; i++) {
		if (separator) {
			line = strchrnul(line + (i > 0), separator);
		} else {
			line += strspn(line, " \t");
			line += strcspn(line, " \t");
		}
	}
	return line;
}

static const char *find_key(const char *line, size_t *length)
{
	const char *start = end_of_field(line, first_field - 1);
	const char *end = last_field ? end_of_field(line, last_field) : strchr(line, '\0');

	start += separator && first_field > 1 && *start;
	*length = end > start ? end - start : 0;
	return start;
}

/* Not strtod(), to which a line that starts with "nan" or "inf" is a number. */
static long double leading_number(const char *text)
{
	long double value = 0, scale = 1;

	text += strspn(text, " \t");
	if (*text == '-') {
		scale = -1;
		text++;
	}
	for (; isdigit(*text); text++)
		value = value * 10 + (*text - '0');
	for (text += *text == '.'; isdigit(*text); text++) {
		value = value * 10 + (*text - '0');
		scale *= 10;
	}
	return value / scale;
}

static int compare_keys(const char *a, const char *b)
{
	size_t a_length, b_length;
	int order;

	a = find_key(a, &a_length);
	b = find_key(b, &b_length);
	if (numeric) {
		long double a_value = leading_number(a), b_value = leading_number(b);

		return (a_value > b_value) - (a_value < b_value);
	}
	order = memcmp(a, b, a_length < b_length ? a_length : b_length);
	return order ? order : (a_length > b_length) - (a_length < b_length);
}

static int compare_lines(const void *first, const void *second)
{
	const char *a = *(char *const *)(reverse ? second : first);
	const char *b = *(char *const *)(reverse ? first : second);
	int order = compare_keys(a, b);

	return order ? order : strcmp(a, b);
}

static void collect_lines(struct input *input)
{
	struct line line;

	while (input_line(input, &line))
		strings_add(&lines, xstrdup(line.text));
}

static void parse_key(char *text)
{
	first_field = strtol(text, &text, 10);
	if (*text == ',')
		last_field = strtol(text + 1, &text, 10);
	numeric |= strchr(text, 'n') != NULL;
	reverse |= strchr(text, 'r') != NULL;
	if (first_field < 1 || last_field < 0 || text[strspn(text, "nr")])
		die_usage();
}

int main(int argc, char **argv)
{
	int option, status;

	while ((option = next_option(argc, argv, "k:nrt:u")) != -1) {
		numeric |= option == 'n';
		reverse |= option == 'r';
		unique |= option == 'u';
		if (option == 't')
			separator = *optarg;
		if (option == 'k')
			parse_key(optarg);
	}
	status = for_each_input(argv + optind, collect_lines);
	if (lines.count)
		qsort(lines.items, lines.count, sizeof(*lines.items), compare_lines);
	for (size_t i = 0; i < lines.count; i++) {
		if (!unique || i == 0 || compare_keys(lines.items[i - 1], lines.items[i]) != 0)
			puts(lines.items[i]);
	}
	flush_output();
	return status;
}
