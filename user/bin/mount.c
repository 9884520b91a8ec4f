#include <lib/cli.h>
#include <lib/input.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>

const char synopsis[] = "[-t TYPE SOURCE DIRECTORY]";

static void print_mounts(struct input *input)
{
	struct line line;

	while (input_line(input, &line)) {
		const char *source = strsep(&line.text, " "), *directory = strsep(&line.text, " ");
		const char *type = strsep(&line.text, " "), *options = strsep(&line.text, " ");

		if (options)
			printf("%s on %s type %s (%s)\n", source, directory, type, options);
	}
}

int main(int argc, char **argv)
{
	char *table[] = { "/proc/mounts", NULL };
	const char *type = NULL;

	if (argc == 1)
		return for_each_input(table, print_mounts);
	while (next_option(argc, argv, "t:") != -1)
		type = optarg;
	if (!type || argc - optind != 2)
		die_usage();
	if (mount(argv[optind], argv[optind + 1], type, 0, NULL) < 0)
		die("%s on %s: %m", type, argv[optind + 1]);
	return 0;
}
