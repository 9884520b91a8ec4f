#include <errno.h>
#include <lib/cli.h>
#include <lib/tree.h>

const char synopsis[] = "[-fs] TARGET... NAME";

static bool force, symbolic;

static bool make_link(const char *target, const char *name)
{
	int (*create)(const char *, const char *) = symbolic ? symlink : link;

	if (create(target, name) == 0)
		return true;
	if (errno == EEXIST && force) {
		if (is_same_entry(target, name)) {
			report("%s and %s are the same file", target, name);
			return false;
		}
		if (unlink(name) == 0 && create(target, name) == 0)
			return true;
	}
	report("%s to %s: %m", name, target);
	return false;
}

int main(int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "fs")) != -1) {
		force |= option == 'f';
		symbolic |= option == 's';
	}
	return for_each_source(argc - optind, argv + optind, make_link);
}
