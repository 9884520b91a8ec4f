#include <lib/cli.h>
#include <lib/io.h>
#include <string.h>
#include <sys/stat.h>

const char synopsis[] = "[-p] DIRECTORY...";

static bool with_parents;

static bool make_one(const char *path)
{
	if ((with_parents && is_directory(path)) || mkdir(path, 0777) == 0)
		return true;
	report("%s: %m", path);
	return false;
}

static bool make_directory(char *path)
{
	for (char *slash = path; with_parents && *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (!make_one(path))
			return false;
		*slash = '/';
	}
	return make_one(path);
}

int main(int argc, char **argv)
{
	while (next_option(argc, argv, "p") != -1)
		with_parents = true;
	return for_each_operand(argv + optind, make_directory);
}
