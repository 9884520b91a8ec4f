#include <lib/cli.h>
#include <lib/memory.h>
#include <lib/module.h>

const char synopsis[] = "FILE.ko [PARAMETER=VALUE]...";

int main(int argc, char **argv)
{
	struct buffer parameters = { 0 };
	bool inserted;

	refuse_options(argc, argv);
	if (optind == argc)
		die_usage();
	for (int i = optind + 1; i < argc; i++)
		buffer_printf(&parameters, "%s%s", parameters.length ? " " : "", argv[i]);
	inserted = module_insert(argv[optind], buffer_string(&parameters), false);
	buffer_free(&parameters);
	return !inserted;
}
