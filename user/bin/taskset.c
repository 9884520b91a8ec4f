#include <ctype.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

const char synopsis[] = "[-c] MASK|LIST COMMAND [ARGUMENT...] | -p [-c] [MASK|LIST] PID";

/* One word holds every CPU that the kernel can have. */
#define MASK_BITS (sizeof(unsigned long) * CHAR_BIT)

static bool as_list;

/* Takes a list such as "0,2-3". Returns 0 if it is malformed. */
static unsigned long parse_list(char *text)
{
	unsigned long mask = 0;

	while (isdigit(*text)) {
		unsigned long first = strtoul(text, &text, 10), last = first;

		if (*text == '-' && isdigit(text[1]))
			last = strtoul(text + 1, &text, 10);
		if (last < first)
			break;
		for (; first <= last && first < MASK_BITS; first++)
			mask |= 1UL << first;
		if (!*text)
			return mask;
		if (*text++ != ',')
			break;
	}
	return 0;
}

static unsigned long parse_mask(char *text)
{
	unsigned long mask = isxdigit(*text) ? strtoul(text, &text, 16) : 0;

	return *text ? 0 : mask;
}

static void set_affinity(pid_t pid, char *text)
{
	unsigned long mask = as_list ? parse_list(text) : parse_mask(text);

	if (!mask)
		die("%s: not a %s of CPUs", text, as_list ? "list" : "mask");
	if (sched_setaffinity(pid, sizeof(mask), (cpu_set_t *)&mask) < 0)
		die("cannot set the affinity to %s: %m", text);
}

static void print_list(const cpu_set_t *set)
{
	const char *separator = "";

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		int first = cpu;

		if (!CPU_ISSET(cpu, set))
			continue;
		while (CPU_ISSET(cpu + 1, set))
			cpu++;
		printf(cpu > first ? "%s%d-%d" : "%s%d", separator, first, cpu);
		separator = ",";
	}
}

static void print_affinity(pid_t pid, const char *adjective)
{
	unsigned long mask = 0;
	cpu_set_t set;

	if (sched_getaffinity(pid, sizeof(set), &set) < 0)
		die("pid %d: %m", pid);
	for (size_t cpu = 0; cpu < MASK_BITS; cpu++)
		mask |= CPU_ISSET(cpu, &set) ? 1UL << cpu : 0;
	printf("pid %d's %s affinity %s: ", pid, adjective, as_list ? "list" : "mask");
	if (as_list)
		print_list(&set);
	else
		printf("%lx", mask);
	putchar('\n');
	flush_output();
}

int main(int argc, char **argv)
{
	bool of_process = false;
	int option, operands;
	long pid;

	while ((option = next_option(argc, argv, "+cp")) != -1) {
		as_list |= option == 'c';
		of_process |= option == 'p';
	}
	operands = argc - optind;
	if (!of_process && operands >= 2) {
		set_affinity(0, argv[optind]);
		exec_or_die(argv + optind + 1);
	}
	if (!of_process || operands < 1 || operands > 2 ||
	    !parse_number(argv[argc - 1], 10, &pid) || pid != (pid_t)pid)
		die_usage();
	print_affinity(pid, "current");
	if (operands == 2) {
		set_affinity(pid, argv[optind]);
		print_affinity(pid, "new");
	}
	return 0;
}
