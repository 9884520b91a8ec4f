#include <errno.h>
#include <lib/cli.h>
#include <lib/tree.h>
#include <stdio.h>

const char synopsis[] = "[-f] SOURCE... DESTINATION";

static bool move(const char *source, const char *destination)
{
	if (rename(source, destination) == 0)
		return true;
	if (errno == EXDEV)
		return copy_tree(source, destination) && remove_tree(source);
	report("%s to %s: %m", source, destination);
	return false;
}

int main(int argc, char **argv)
{
	/* -f asks not to be prompted, and nothing prompts. */
	while (next_option(argc, argv, "f") != -1)
		continue;
	return for_each_source(argc - optind, argv + optind, move);
}
