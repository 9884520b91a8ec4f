#include <errno.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <lib/tree.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

const char synopsis[] = "[-fr] FILE...";

static bool force, recursive;

static bool remove_operand(char *path)
{
	char *copy = xstrdup(path);
	const char *name = basename(copy);
	bool guarded = *path && (is_dot_or_dot_dot(name) || strcmp(name, "/") == 0);

	free(copy);
	if (guarded) {
		report("%s: will not remove /, . or ..", path);
		return false;
	}
	if (unlink(path) == 0 || (force && errno == ENOENT))
		return true;
	return recursive ? remove_tree(path) : check_call(-1, path);
}

int main(int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "fRr")) != -1) {
		force |= option == 'f';
		recursive |= option != 'f';
	}
	return force && optind == argc ? 0 : for_each_operand(argv + optind, remove_operand);
}
