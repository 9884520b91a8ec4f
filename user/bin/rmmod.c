#include <lib/cli.h>
#include <lib/module.h>
#include <stdlib.h>

const char synopsis[] = "MODULE...";

static bool remove_one(char *operand)
{
	char *name = module_name(operand);
	bool removed = module_remove(name);

	free(name);
	return removed;
}

int main(int argc, char **argv)
{
	refuse_options(argc, argv);
	return for_each_operand(argv + optind, remove_one);
}
