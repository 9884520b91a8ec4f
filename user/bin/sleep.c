#include <errno.h>
#include <lib/cli.h>

const char synopsis[] = "SECONDS[s|m|h|d]...";

int main(int argc, char **argv)
{
	refuse_options(argc, argv);
	if (optind == argc)
		die_usage();
	for (int i = optind; i < argc; i++) {
		struct timespec left;

		if (!parse_duration(argv[i], &left))
			die("%s: not a duration", argv[i]);
		while (nanosleep(&left, &left) < 0) {
			if (errno != EINTR)
				die("%m");
		}
	}
	return 0;
}
