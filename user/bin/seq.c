#include <lib/cli.h>
#include <lib/io.h>
#include <stdio.h>

const char synopsis[] = "[FIRST [STEP]] LAST";

static long integer(const char *text)
{
	long value;

	if (parse_number(text, 10, &value))
		return value;
	report("%s: not an integer", text);
	die_usage();
}

int main(int argc, char **argv)
{
	long value, step, last;

	if (argc < 2 || argc > 4)
		die_usage();
	value = argc > 2 ? integer(argv[1]) : 1;
	step = argc > 3 ? integer(argv[2]) : 1;
	last = integer(argv[argc - 1]);
	if (!step)
		die("the step must not be 0");
	while (step > 0 ? value <= last : value >= last) {
		if (printf("%ld\n", value) < 0 || __builtin_add_overflow(value, step, &value))
			break;
	}
	flush_output();
	return 0;
}
