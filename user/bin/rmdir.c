#include <lib/cli.h>

const char synopsis[] = "DIRECTORY...";

static bool remove_directory(char *path)
{
	return check_call(rmdir(path), path);
}

int main(int argc, char **argv)
{
	refuse_options(argc, argv);
	return for_each_operand(argv + optind, remove_directory);
}
