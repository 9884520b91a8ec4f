#include <lib/cli.h>
#include <lib/io.h>
#include <lib/module.h>
#include <stdio.h>

const char synopsis[] = "";

int main(int argc, char **argv)
{
	struct loaded_module *list;

	refuse_options(argc, argv);
	if (optind < argc)
		die_usage();
	list = loaded_modules_read();
	printf("%-23s %8s  %s\n", "Module", "Size", "Used by");
	for (const struct loaded_module *module = list; module; module = module->next)
		printf("%-23s %8lu  %d%s%s\n", module->name, module->size, module->use_count,
		       *module->users ? " " : "", module->users);
	loaded_modules_free(list);
	flush_output();
	return 0;
}
