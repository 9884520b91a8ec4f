#include <lib/cli.h>
#include <lib/tree.h>

const char synopsis[] = "[-r] SOURCE... DESTINATION";

int main(int argc, char **argv)
{
	bool recursive = false;

	while (next_option(argc, argv, "Rr") != -1)
		recursive = true;
	return for_each_source(argc - optind, argv + optind, recursive ? copy_tree : copy_file);
}
