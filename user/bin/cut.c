#include <ctype.h>
#include <lib/cli.h>
#include <lib/input.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char synopsis[] = "-c LIST | -f LIST [-d DELIMITER] [FILE...]";

static struct range {
	size_t first, last;
} * ranges;
static size_t range_count;
static bool by_field;
static char delimiter = '\t';

/* N, N-M, N- and -M, with commas between them. */
static void parse_list(char *list)
{
	for (char *text; (text = strsep(&list, ","));) {
		struct range range = { 1, 0 };

		if (isdigit(*text))
			range.first = range.last = strtoul(text, &text, 10);
		if (*text == '-')
			range.last = isdigit(*++text) ? strtoul(text, &text, 10) : ULONG_MAX;
		if (*text || !range.first || range.last < range.first)
			die("a list is made of N, N-M, N- and -M, counted from 1");
		ranges = xrealloc(ranges, (range_count + 1) * sizeof(*ranges));
		ranges[range_count++] = range;
	}
}

static bool is_selected(size_t position)
{
	for (size_t i = 0; i < range_count; i++) {
		if (position >= ranges[i].first && position <= ranges[i].last)
			return true;
	}
	return false;
}

static void print_fields(char *text)
{
	const char delimiters[] = { delimiter, '\0' };
	bool whole = !strchr(text, delimiter), any = false;

	for (size_t position = 1; text; position++) {
		const char *field = strsep(&text, delimiters);

		if (whole || is_selected(position)) {
			printf("%s%s", any ? delimiters : "", field);
			any = true;
		}
	}
}

static void print_bytes(const struct line *line)
{
	for (size_t i = 0; i < line->length; i++) {
		if (is_selected(i + 1))
			putchar(line->text[i]);
	}
}

static void cut_lines(struct input *input)
{
	struct line line;

	while (input_line(input, &line)) {
		if (by_field)
			print_fields(line.text);
		else
			print_bytes(&line);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "c:d:f:")) != -1) {
		if (option != 'd')
			parse_list(optarg);
		else if (strlen(optarg) == 1)
			delimiter = *optarg;
		else
			die("the delimiter must be one character");
		by_field |= option == 'f';
	}
	if (!range_count)
		die_usage();
	return for_each_input(argv + optind, cut_lines);
}
