#include <lib/cli.h>
#include <lib/input.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char synopsis[] = "[-cdu] [FILE]";

static bool show_counts, only_repeated, only_single;

static void print_run(const char *text, size_t count)
{
	if (!count || (count > 1 ? only_single : only_repeated))
		return;
	if (show_counts)
		printf("%7zu ", count);
	puts(text);
}

static void merge_runs(struct input *input)
{
	char *previous = NULL;
	struct line line;
	size_t count = 0;

	for (; input_line(input, &line); count++) {
		if (previous && strcmp(previous, line.text) == 0)
			continue;
		print_run(previous, count);
		free(previous);
		previous = xstrdup(line.text);
		count = 0;
	}
	print_run(previous, count);
	free(previous);
}

int main(int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "cdu")) != -1) {
		show_counts |= option == 'c';
		only_repeated |= option == 'd';
		only_single |= option == 'u';
	}
	if (argc - optind > 1)
		die_usage();
	return for_each_input(argv + optind, merge_runs);
}
