#include <lib/cli.h>
#include <lib/io.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

const char synopsis[] = "[-asnrvm]";

int main(int argc, char **argv)
{
	static const char letters[] = "snrvma";
	struct utsname names;
	const char *fields[] = { names.sysname, names.nodename, names.release, names.version,
				 names.machine };
	const char *separator = "";
	unsigned wanted = 0;
	int option;

	while ((option = next_option(argc, argv, letters)) != -1)
		wanted |= option == 'a' ? ~0U : 1U << (strchr(letters, option) - letters);
	if (optind < argc)
		die_usage();
	if (uname(&names) < 0)
		die("%m");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (wanted ? wanted & (1U << i) : i == 0) {
			printf("%s%s", separator, fields[i]);
			separator = " ";
		}
	}
	putchar('\n');
	flush_output();
	return 0;
}
