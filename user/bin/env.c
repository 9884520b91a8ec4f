#include <lib/cli.h>
#include <lib/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char synopsis[] = "[-i] [-u NAME]... [NAME=VALUE]... [COMMAND [ARGUMENT...]]";

int main(int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "+iu:")) != -1) {
		if (option == 'i')
			clearenv();
		else if (unsetenv(optarg) < 0)
			die("%s: %m", optarg);
	}
	for (; optind < argc && strchr(argv[optind], '='); optind++) {
		if (putenv(argv[optind]))
			die("%s: %m", argv[optind]);
	}
	if (optind < argc)
		exec_or_die(argv + optind);
	for (char **variable = environ; variable && *variable; variable++)
		puts(*variable);
	flush_output();
	return 0;
}
